#include "doppio/feat/cmvn.h"

#include <algorithm>
#include <cmath>

#include "matrix/bodies.h"

namespace doppio {
namespace {

void CheckStats(const char* call, const MatrixBase<double>& stats, int32 dim) {
  if (stats.NumRows() == 2 && stats.NumCols() == dim + 1) return;
  Fail("{}: the statistics are {}x{}, but features of width {} need 2x{}", call, stats.NumRows(),
       stats.NumCols(), dim, dim + 1);
}

}  // namespace

template <class Space>
void AccumulateCmvnStats(const MatrixOps<float, Space>& features, Matrix<double>* stats,
                         const VectorBase<float>* weights) {
  if (weights != nullptr) DOPPIO_CHECK_DIM(*weights, features.NumRows());
  if (features.NumRows() == 0) return;
  const int32 dim = features.NumCols();
  if (stats->NumRows() == 0) stats->Resize(2, dim + 1);
  CheckStats(__func__, *stats, dim);
  const Dense<double, Space> wide(features);
  Dense<double, Space> scaled;
  if (weights != nullptr) {
    scaled = wide;
    scaled.MulRowsVec(DenseVector<double, Space>(*weights));
  }
  const Dense<double, Space>& weighted = weights != nullptr ? scaled : wide;
  DenseVector<double, Space> sums(dim, kUndefined), squares(dim, kUndefined);
  sums.AddRowSumMat(1, weighted, 0);
  squares.AddDiagMatMat(1, weighted, kTrans, wide, kNoTrans, 0);
  stats->Row(0).Range(0, dim).AddVec(1, Vector<double>(sums));
  stats->Row(1).Range(0, dim).AddVec(1, Vector<double>(squares));
  (*stats)(0, dim) += weights != nullptr ? Vector<double>(*weights).Sum() : features.NumRows();
}

template <class Space>
void ApplyCmvn(const MatrixBase<double>& stats, const CmvnOptions& options,
               MatrixOps<float, Space>* features) {
  if (features->NumRows() == 0) return;
  const int32 dim = features->NumCols();
  CheckStats(__func__, stats, dim);
  const double count = stats(0, dim);
  DOPPIO_CHECK(count >= 1, "the statistics count {} frames", count);
  Vector<float> mean(dim), scale(dim);
  for (int32 c = 0; c < dim; ++c) {
    const double average = stats(0, c) / count;
    const double deviation = std::sqrt(std::max(stats(1, c) / count - average * average, 1e-20));
    mean(c) = static_cast<float>(average);
    scale(c) = static_cast<float>(options.reverse ? deviation : 1 / deviation);
  }
  for (const int32 c : options.skip_dims) {
    DOPPIO_CHECK(c >= 0 && c < dim, "cannot skip column {} of features of width {}", c, dim);
    mean(c) = 0;
    scale(c) = 1;
  }
  if (!options.reverse) features->AddVecToRows(-1, DenseVector<float, Space>(mean));
  if (options.norm_vars) features->MulColsVec(DenseVector<float, Space>(scale));
  if (options.reverse) features->AddVecToRows(1, DenseVector<float, Space>(mean));
}

#define DOPPIO_INSTANTIATE(Space)                                                    \
  template void AccumulateCmvnStats(const MatrixOps<float, Space>&, Matrix<double>*, \
                                    const VectorBase<float>*);                       \
  template void ApplyCmvn(const MatrixBase<double>&, const CmvnOptions&, MatrixOps<float, Space>*);
DOPPIO_INSTANTIATE(Host)
DOPPIO_INSTANTIATE(Device)
#undef DOPPIO_INSTANTIATE

}  // namespace doppio
