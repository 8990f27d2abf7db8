#include "base/check.h"
#include "from-table.h"

namespace doppio::test {
namespace {

constexpr int32 kBlocks = 4;

/// X has 5 * (cols / 5) columns.
template <class Real>
struct Lstm {
  explicit Lstm(Shape shape)
      : cells(std::max(shape.cols / 5, 1)),
        x(RandomMatrix<Real>(shape.rows, 5 * cells)),
        peepholes(RandomMatrix<Real>(3, cells)),
        y(RandomMatrix<Real>(shape.rows, 2 * cells)) {}

  /// `columns` is the number moved for each cell.
  Work Moving(int columns) const {
    return {x.View().shape, int64{x.NumRows()} * cells * columns * int64{sizeof(Real)}};
  }

  int32 cells;
  CuMatrix<Real> x, peepholes, y;
};

template <class Real>
Timing LstmForward(Shape shape) {
  Lstm<Real> d(shape);
  const auto call = [&] { cu::ComputeLstmNonlinearity(d.x, d.peepholes, &d.y); };
  call();
  Matrix<Real> last(1, d.y.NumCols());
  cu::ComputeLstmNonlinearity(Matrix<Real>(d.x.RowRange(shape.rows - 1, 1)),
                              Matrix<Real>(d.peepholes), &last);
  CheckClose(d.y.RowRange(shape.rows - 1, 1), CuMatrix<Real>(last));
  return Measure(d.Moving(7), call);
}

template <class Real>
Timing LstmBackward(Shape shape) {
  Lstm<Real> d(shape);
  CuMatrix<Real> dx(shape.rows, d.x.NumCols());
  CuMatrix<Real> d_peepholes(3, d.cells);
  CuMatrix<Real> repairs(5, d.cells);
  const CuMatrix<double> old_slopes(5, d.cells);
  CuMatrix<double> values(5, d.cells);
  CuMatrix<double> slopes(5, d.cells);
  const CuVector<Real> config(10);
  const auto call = [&] {
    cu::BackpropLstmNonlinearity(d.x, d.peepholes, d.y, old_slopes, config, 0, &dx, &d_peepholes,
                                 &values, &slopes, &repairs);
  };
  call();
  Matrix<Real> first(1, dx.NumCols());
  cu::BackpropLstmNonlinearity(Matrix<Real>(d.x.RowRange(0, 1)), Matrix<Real>(d.peepholes),
                               Matrix<Real>(d.y.RowRange(0, 1)), Matrix<double>(old_slopes),
                               Vector<Real>(config), 0, &first, nullptr, nullptr, nullptr, nullptr);
  CheckClose(dx.RowRange(0, 1), CuMatrix<Real>(first));
  return Measure(d.Moving(12), call);
}

template <class Real>
Timing AddMatBlock(Shape shape) {
  const int32 side = std::max(shape.cols / kBlocks, 1);
  const CuBlockMatrix<Real> b(std::vector(kBlocks, RandomMatrix<Real>(side, side)));
  const CuMatrix<Real> a = RandomMatrix<Real>(shape.rows, b.NumRows());
  CuMatrix<Real> result(shape.rows, b.NumCols());
  CuMatrix<Real> expected(result);
  const auto call = [&] { result.AddMatBlock(1, a, kNoTrans, b, kNoTrans, 0); };
  call();
  expected.AddMatMat(1, a, kNoTrans, CuMatrix<Real>(b), kNoTrans, 0);
  CheckClose(result, expected);
  return Measure({a.View().shape, 0, 2.0 * shape.rows * b.NumCols() * side}, call);
}

/// To 16 bits and back.
template <class Real>
Timing Compress(Shape shape) {
  constexpr double kRange = 8;
  const CuMatrix<Real> a = RandomMatrix<Real>(shape.rows, shape.cols);
  CuMatrix<Real> result(shape.rows, shape.cols);
  CuCompressedMatrix<int16> compressed(kRange);
  const auto call = [&] {
    compressed.CopyFromMat(a);
    compressed.CopyToMat(&result);
  };
  call();
  AssertEqual(a, result, 0.001F);
  return Measure({shape, 2 * shape.Size() * int64{sizeof(Real) + sizeof(int16)}}, call);
}

template <class Real>
std::optional<Timing> Sequence(Shape shape) {
  if (sizeof(Real) != sizeof(int32)) return std::nullopt;
  CuArray<int32> array(static_cast<int32>(shape.Size()));
  array.Sequence(1);
  if (array.Min() != 1 || array.Max() != array.Dim()) detail::Fail("the result is wrong");
  return Measure({shape, shape.Size() * int64{sizeof(int32)}}, [&] { array.Sequence(1); });
}

}  // namespace
}  // namespace doppio::test

int main(int argc, char** argv) {
  using namespace doppio::test;  // NOLINT(google-build-using-namespace)
  return RunSpeedTest(
      argc, argv,
      {FromTable(MatrixCases()),
       FromTable(ListCases()),
       {OWN_CASE("ComputeLstmNonlinearity", LstmForward),
        OWN_CASE("BackpropLstmNonlinearity", LstmBackward),
        OWN_CASE("CuBlockMatrix::AddMatBlock", AddMatBlock, /*square=*/true),
        OWN_CASE("CuCompressedMatrix", Compress), OWN_CASE("CuArray::Sequence", Sequence)}});
}
