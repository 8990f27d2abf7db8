#include "doppio/feat/cmvn.h"

#include <algorithm>
#include <cmath>

#include "doppio/base/check.h"

namespace doppio {
namespace {

void CheckStats(const char* call, const MatrixBase<double>& stats, int32 dim) {
  if (stats.NumRows() == 2 && stats.NumCols() == dim + 1) return;
  detail::Fail("{}: the statistics are {}x{}, but features of width {} need 2x{}", call,
               stats.NumRows(), stats.NumCols(), dim, dim + 1);
}

}  // namespace

void AccumulateCmvnStats(const MatrixBase<float>& features, Matrix<double>* stats) {
  if (features.NumRows() == 0) return;
  const int32 dim = features.NumCols();
  if (stats->NumRows() == 0) stats->Resize(2, dim + 1);
  CheckStats(__func__, *stats, dim);
  const Matrix<double> wide(features);
  stats->Row(0).Range(0, dim).AddRowSumMat(1, wide);
  stats->Row(1).Range(0, dim).AddDiagMat2(1, wide, kTrans);
  (*stats)(0, dim) += features.NumRows();
}

void ApplyCmvn(const MatrixBase<double>& stats, bool norm_vars, MatrixBase<float>* features) {
  if (features->NumRows() == 0) return;
  const int32 dim = features->NumCols();
  CheckStats(__func__, stats, dim);
  const double count = stats(0, dim);
  DOPPIO_CHECK(count >= 1, "the statistics count {} frames", count);
  Vector<float> mean(dim);
  Vector<float> scale(dim);
  for (int32 c = 0; c < dim; ++c) {
    const double average = stats(0, c) / count;
    mean(c) = static_cast<float>(average);
    scale(c) =
        static_cast<float>(1 / std::sqrt(std::max(stats(1, c) / count - average * average, 1e-20)));
  }
  features->AddVecToRows(-1, mean);
  if (norm_vars) features->MulColsVec(scale);
}

}  // namespace doppio
