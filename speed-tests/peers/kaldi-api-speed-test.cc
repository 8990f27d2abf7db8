// Times the 36 memory-bound operations of the comparison, and a few on other kinds of matrix. It
// uses Kaldi's API alone, so that it builds against Kaldi and against doppio. Each line has a
// digest of the result, by which run_all.py checks that the two did the same work.

#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include "base/kaldi-common.h"
#include "base/timer.h"
#include "cudamatrix/cu-array.h"
#include "cudamatrix/cu-device.h"
#include "cudamatrix/cu-math.h"
#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/cu-sp-matrix.h"
#include "cudamatrix/cu-sparse-matrix.h"
#include "cudamatrix/cu-vector.h"
#include "util/parse-options.h"

namespace kaldi {
namespace {

void Synchronize() {
#if HAVE_CUDA == 1
  if (CuDevice::Instantiate().Enabled()) SynchronizeGpu();
#endif
}

/// Of either sign and a magnitude near 1, so that calls in place stay far from denormals.
template <class Real>
CuMatrix<Real> RandomMatrix(int32 rows, int32 cols, std::mt19937* bits) {
  Matrix<Real> a(rows, cols);
  for (int32 r = 0; r < rows; ++r) {
    for (int32 c = 0; c < cols; ++c) {
      const auto draw = (*bits)();
      a(r, c) = (draw % 2 == 0 ? 1 : -1) * (0.9 + 0.2 * std::ldexp(draw, -32));
    }
  }
  return CuMatrix<Real>(a);
}

std::vector<int32> Shuffled(int32 n, std::mt19937* bits) {
  std::vector<int32> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), *bits);
  return order;
}

/// A sum that depends on the places of the elements too.
template <class Real>
double Digest(const CuMatrixBase<Real>& result) {
  const Matrix<Real> a(result);
  double sum = 0;
  for (int32 r = 0; r < a.NumRows(); ++r) {
    for (int32 c = 0; c < a.NumCols(); ++c) sum += std::abs(a(r, c)) * (1 + (3 * r + c) % 7);
  }
  return sum;
}

template <class Real>
class Bench {
 public:
  Bench(int32 rows, int32 cols)
      : a_(RandomMatrix<Real>(rows, cols, &bits_)),
        b_(RandomMatrix<Real>(rows, cols, &bits_)),
        flipped_(RandomMatrix<Real>(cols, rows, &bits_)),
        narrow_(RandomMatrix<Real>(rows, cols / 4, &bits_)),
        norms_(rows, cols / 4),
        start_(RandomMatrix<Real>(rows, cols, &bits_)),
        u_(a_.NumRows()),
        v_(start_.Row(0)),
        x_(rows * cols),
        y_(rows * cols),
        row_order_(Shuffled(rows, &bits_)),
        col_order_(Shuffled(cols, &bits_)) {
    norms_.GroupPnorm(a_, 2);
    u_.CopyColFromMat(start_, 0);
    x_.CopyRowsFromMat(a_);
    y_.CopyRowsFromMat(b_);
  }

  void Run() {
    const int32 rows = a_.NumRows();
    const int32 cols = a_.NumCols();
    CuMatrix<Real> s(rows, cols);
    CuMatrix<Real> groups(rows, cols / 4);
    CuMatrix<Real> flat(1, rows * cols);
    CuMatrix<Real> column(1, rows);
    CuMatrix<Real> row(1, cols);
    CuMatrix<Real> none;
    CuSubVector<Real> z(flat, 0);
    CuSubVector<Real> per_row(column, 0);
    CuSubVector<Real> per_col(row, 0);
    CuArray<int32> ids;
    // clang-format off
    Time("AddDiagVecMat_N", &s, [&] { s.AddDiagVecMat(0.5, u_, a_, kNoTrans, 0); });
    Time("AddDiagVecMat_T", &s, [&] { s.AddDiagVecMat(0.5, u_, flipped_, kTrans, 0); });
    Time("AddDiagMatMat_NN", &column, [&] { per_row.AddDiagMatMat(0.5, a_, kNoTrans, flipped_, kNoTrans, 0); });
    Time("AddDiagMatMat_NT", &column, [&] { per_row.AddDiagMatMat(0.5, a_, kNoTrans, b_, kTrans, 0); });
    Time("AddDiagMatMat_TN", &row, [&] { per_col.AddDiagMatMat(0.5, a_, kTrans, b_, kNoTrans, 0); });
    Time("AddDiagMatMat_TT", &row, [&] { per_col.AddDiagMatMat(0.5, a_, kTrans, flipped_, kTrans, 0); });
    Time("AddDiagMat2_N", &column, [&] { per_row.AddDiagMat2(0.5, a_, kNoTrans, 0); });
    Time("AddDiagMat2_T", &row, [&] { per_col.AddDiagMat2(0.5, a_, kTrans, 0); });
    Time("GroupPnorm_p2_g4", &groups, [&] { groups.GroupPnorm(a_, 2); });
    Time("DiffGroupPnorm_p2_g4", &s, [&] { s.DiffGroupPnorm(a_, norms_, narrow_, 2); });
    Time("MulRowsGroupMat_g4", &s, [&] { s.MulRowsGroupMat(narrow_); });
    Time("GroupMax_g4", &groups, [&] { groups.GroupMax(a_); });
    Time("SoftMaxPerRow", &s, [&] { s.SoftMaxPerRow(a_); });
    Time("LogSoftMaxPerRow", &s, [&] { s.LogSoftMaxPerRow(a_); });
    Time("DiffSoftmaxPerRow", &s, [&] { s.DiffSoftmaxPerRow(a_, b_); });
    Time("TraceMatMat_N", &none, [&] { number_ = TraceMatMat(a_, flipped_, kNoTrans); });
    Time("TraceMatMat_T", &none, [&] { number_ = TraceMatMat(a_, b_, kTrans); });
    Time("Sum", &none, [&] { number_ = a_.Sum(); });
    Time("CuVector::Sum", &none, [&] { number_ = x_.Sum(); });
    Time("VecVec", &none, [&] { number_ = VecVec(x_, y_); });
    Time("CuVector::ApplySoftMax", &flat, [&] { z.ApplySoftMax(); });
    Time("AddRowSumMat", &row, [&] { per_col.AddRowSumMat(0.5, a_, 0); });
    Time("AddColSumMat", &column, [&] { per_row.AddColSumMat(0.5, a_, 0); });
    Time("CopyFromMat_N", &s, [&] { s.CopyFromMat(a_); });
    Time("CopyFromMat_T", &s, [&] { s.CopyFromMat(flipped_, kTrans); });
    Time("AddMat_N", &s, [&] { s.AddMat(0.5, a_); });
    Time("AddMat_T", &s, [&] { s.AddMat(0.5, flipped_, kTrans); });
    Time("AddVecToRows", &s, [&] { s.AddVecToRows(0.5, v_); });
    Time("MulRowsVec", &s, [&] { s.MulRowsVec(u_); });
    Time("MulElements", &s, [&] { s.MulElements(a_); });
    Time("Sigmoid", &s, [&] { s.Sigmoid(a_); });
    Time("DiffSigmoid", &s, [&] { s.DiffSigmoid(a_, b_); });
    Time("CopyRows", &s, [&] { s.CopyRows(a_, row_order_); });
    Time("CopyCols", &s, [&] { s.CopyCols(a_, col_order_); });
    Time("FindRowMaxId", &none, [&] { a_.FindRowMaxId(&ids); }, [&] { number_ = ids.Max(); });
    Time("NormalizePerRow", &s, [&] { cu::NormalizePerRow<Real>(a_, 1, false, &s); });
    // clang-format on
  }

  /// Calls on packed and sparse matrices, and on listed elements.
  void RunStructured() {
    const int32 rows = a_.NumRows(), cols = a_.NumCols(), side = std::min(rows, cols);
    const Matrix<Real> square(a_.Range(0, side, 0, side));
    const CuSpMatrix<Real> x(SpMatrix<Real>(square, kTakeLower)),
        y(SpMatrix<Real>(square, kTakeUpper));
    TpMatrix<Real> lower(side), inverse(side);
    lower.CopyFromMat(square);
    lower.AddToDiag(side);

    std::vector<Int32Pair> pairs;
    std::vector<MatrixElement<Real>> entries;
    std::vector<std::vector<std::pair<int32, Real>>> sparse_rows(rows);
    for (int32 r = 0; r < rows; ++r) {
      for (int32 k = 0; k < 20; ++k) {
        pairs.push_back({r, static_cast<int32>(bits_() % cols)});
        entries.push_back({r, pairs.back().second, 1});
      }
      for (int32 c = bits_() % 2; c < rows; c += 1 + bits_() % 100)
        sparse_rows[r].emplace_back(c, 0.5);
    }
    const CuArray<Int32Pair> listed(pairs);
    const CuSparseMatrix<Real> sparse{SparseMatrix<Real>(rows, sparse_rows)};
    std::vector<Real> values(pairs.size(), 1);
    const auto read_values = [&] { number_ = std::accumulate(values.begin(), values.end(), 0.0); };
    CuMatrix<Real> s(rows, cols), none;
    // clang-format off
    Time("TraceSpSp", &none, [&] { number_ = TraceSpSp(x, y); });
    Time("TpMatrix::Invert", &none, [&] { inverse.CopyFromTp(lower), inverse.Invert(); },
         [&] { number_ = Digest(CuMatrix<Real>(Matrix<Real>(inverse))); });
    Time("AddElements_entries", &s, [&] { s.AddElements(0.5, entries); });
    Time("AddElements_pairs", &s, [&] { s.AddElements(0.5, listed, values.data()); });
    Time("Lookup", &none, [&] { a_.Lookup(pairs, values.data()); }, read_values);
    Time("AddSmatMat_N", &s, [&] { s.AddSmatMat(0.5, sparse, kNoTrans, a_, 1); });
    Time("AddSmatMat_T", &s, [&] { s.AddSmatMat(0.5, sparse, kTrans, a_, 1); });
    // clang-format on
  }

 private:
  /// The median of 5 batches, as in doppio's own speed tests.
  void Time(
      const char* name, CuMatrix<Real>* result, const std::function<void()>& call,
      const std::function<void()>& read = [] {}) {
    const auto time_batch = [&](int calls) {
      number_ = 0;
      if (SameDim(*result, start_)) {
        result->CopyFromMat(start_);
      } else if (result->NumCols() == x_.Dim()) {
        result->Row(0).CopyFromVec(x_);
      }
      Synchronize();
      const Timer timer;
      for (int i = 0; i < calls; ++i) call();
      Synchronize();
      return timer.Elapsed() / calls;
    };
    time_batch(1);
    read();
    const double digest = number_ + Digest(*result);
    const auto calls = static_cast<int>(std::clamp(0.02 / time_batch(1), 1.0, 200.0));
    std::array<double, 5> seconds{};
    for (double& each : seconds) each = time_batch(calls);
    std::sort(seconds.begin(), seconds.end());
    std::printf("%s,%s,%d,%d,%.2f,%.9g\n", name, sizeof(Real) == 4 ? "float" : "double",
                a_.NumRows(), a_.NumCols(), seconds[2] * 1e6, digest);
  }

  std::mt19937 bits_;
  CuMatrix<Real> a_, b_, flipped_, narrow_, norms_, start_;
  CuVector<Real> u_, v_, x_, y_;
  CuArray<int32> row_order_, col_order_;
  double number_ = 0;
};

int Run(int argc, char** argv) {
  ParseOptions options("Times matrix operations, and prints CSV.\nUsage: kaldi-api-speed-test\n");
  int32 rows = 512;
  int32 cols = 3000;
  std::string use_gpu = "no";
  options.Register("rows", &rows, "Rows of the matrices");
  options.Register("cols", &cols, "Their columns: a multiple of 4");
  options.Register("use-gpu", &use_gpu, "yes, no or optional");
  options.Read(argc, argv);
  if (rows < 2 || cols < 4 || cols % 4 != 0 || int64{rows} * cols > (1 << 30)) {
    KALDI_ERR << "--rows must be 2 or more and --cols a multiple of 4, with at most 2^30 elements";
  }
#if HAVE_CUDA == 1
  CuDevice::Instantiate().SelectGpuId(use_gpu);
#else
  if (use_gpu == "yes") KALDI_ERR << "this build has no CUDA";
#endif
  std::printf("op,dtype,rows,cols,us,digest\n");
  Bench<float>(rows, cols).Run();
  Bench<double>(rows, cols).Run();
  Bench<float>(rows, cols).RunStructured();
  Bench<double>(rows, cols).RunStructured();
  return 0;
}

}  // namespace
}  // namespace kaldi

int main(int argc, char** argv) {
  try {
    return kaldi::Run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
