// Rows longer than the table's: on a GPU, those that take block groups several iterations,
// and those that no longer fit the chip.

#include "support/testing.h"

namespace doppio::test {
namespace {

using LongRows = OnBoth;

/// x - log sum e^x, for each row.
Matrix<double> LogSoftmax(Matrix<double> a) {
  for (int32 r = 0; r < a.NumRows(); ++r) {
    double* row = a.RowData(r);
    const double peak = *std::max_element(row, row + a.NumCols());
    long double sum = 0;
    for (int32 c = 0; c < a.NumCols(); ++c) sum += std::exp(row[c] - peak);
    for (int32 c = 0; c < a.NumCols(); ++c) row[c] -= peak + static_cast<double>(std::log(sum));
  }
  return a;
}

constexpr int32 kBeyondTheChip = 9'000'001;

TEST_EACH_PRECISION(LongRows, SoftmaxAndItsDerivative) {
  for (const detail::Shape shape : {detail::Shape{150, 40'001}, {1, kBeyondTheChip}}) {
    const int32 cols = shape.cols;
    const Matrix<Real> x(Random(shape.rows, cols));
    const Matrix<double> logs = LogSoftmax(Matrix<double>(x));
    Matrix<double> y(logs);
    y.ApplyExp();
    Matrix<double> slope(shape.rows, cols);
    slope.DiffSoftmaxPerRow(y, Matrix<double>(x));
    for (const int32 offset : {0, 1}) {
      CuMatrix<Real> memory(2 * shape.rows, cols + offset);
      CuSubMatrix<Real> in = memory.Range(0, shape.rows, offset, cols);
      CuSubMatrix<Real> out = memory.Range(shape.rows, shape.rows, offset, cols);
      in.CopyFromMat(x);
      out.LogSoftMaxPerRow(in);
      EXPECT_CLOSE(out, logs);
      out.SoftMaxPerRow(in);
      EXPECT_CLOSE(out, y);
      for (const bool take_log : {true, false}) {
        CuSubVector<Real> first = out.Row(0);
        first.CopyFromVec(in.Row(0));
        take_log ? first.ApplyLogSoftMax() : first.ApplySoftMax();
        EXPECT_CLOSE(out.RowRange(0, 1), (take_log ? logs : y).RowRange(0, 1));
      }
      in.DiffSoftmaxPerRow(out, in);
      EXPECT_CLOSE(in, slope);
    }
  }
}

TEST_EACH_PRECISION(LongRows, SoftmaxOfExtremeValues) {
  CuVector<Real> v(kBeyondTheChip);
  const auto softmax_with = [&](Real most, Real first, Real last) {
    v.Set(most);
    v(0) = first;
    v(kBeyondTheChip - 1) = last;
    CuMatrix<Real> row(1, kBeyondTheChip, kUndefined);
    row.CopyRowsFromVec(v);
    row.ApplySoftMaxPerRow();
    v.ApplySoftMax();
    constexpr int32 kLast = kBeyondTheChip - 1;
    return std::vector<Real>{v(0), v(1), v(kLast), row(0, 0), row(0, 1), row(0, kLast)};
  };
  EXPECT_THAT(softmax_with(-INFINITY, 1e30, 1e30), testing::ElementsAre(0.5, 0, 0.5, 0.5, 0, 0.5));
  EXPECT_THAT(softmax_with(0, -1e30, 1e30), testing::ElementsAre(0, 0, 1, 0, 0, 1));
  EXPECT_THAT(softmax_with(0, 0, INFINITY), testing::Each(testing::IsNan()));
  EXPECT_THAT(softmax_with(0, NAN, 0), testing::Each(testing::IsNan()));
  EXPECT_THAT(softmax_with(-INFINITY, -INFINITY, -INFINITY), testing::Each(testing::IsNan()));
}

TEST_P(LongRows, ColumnsAreGatheredInAnyOrder) {
  constexpr int32 kRows = 67, kCols = 270'001, kPicked = 250'003;
  const Matrix<float> x(Random(kRows, kCols));
  const CuMatrix<float> there(x);
  for (const int64 step : {1, 7919}) {
    std::vector<int32> indexes(kPicked);
    for (int32 c = 0; c < kPicked; ++c) indexes[c] = c % 1000 == 7 ? -1 : c * step % kCols;
    CuMatrix<float> out(kRows, kPicked, kUndefined);
    out.Set(NAN);
    out.CopyCols(there, CuArray<int32>(indexes));
    out.AddCols(there, CuArray<int32>(indexes));
    const Matrix<float> found(out);
    int64 wrong = 0;
    for (int32 r = 0; r < kRows; ++r) {
      for (int32 c = 0; c < kPicked; ++c)
        wrong += found(r, c) != (indexes[c] < 0 ? 0 : 2 * x(r, indexes[c]));
    }
    EXPECT_EQ(wrong, 0) << step;
  }
}

TEST_EACH_PRECISION(LongRows, Products) {
  for (const auto [rows, cols, inner] : {std::array{3, 2, 449}, {70, 33, 1001}, {512, 80, 3000}}) {
    for (const MatrixTransposeType t : {kNoTrans, kTrans}) {
      const Matrix<double> a(Matrix<Real>(Random(rows, inner)), t);
      const Matrix<double> b(Matrix<Real>(Random(cols, inner)), t);
      const MatrixTransposeType other = t == kTrans ? kNoTrans : kTrans;
      Matrix<double> expected = Random(rows, cols + 1);
      const CuMatrix<Real> c(expected);
      expected.ColRange(1, cols).AddMatMat(2, a, t, b, other, -3);
      c.ColRange(1, cols).AddMatMat(2, CuMatrix<Real>(a), t, CuMatrix<Real>(b), other, -3);
      EXPECT_CLOSE(c, expected);
    }
  }
}

DOPPIO_RUN_ON_BOTH(LongRows);

}  // namespace
}  // namespace doppio::test
