/// Cepstral mean and variance normalisation, of features on the host or the device. For features of
/// width D the statistics are Kaldi's 2 x (D + 1) matrix: the sums and the count, then the sums of
/// squares and 0.
#pragma once

#include <vector>

#include "doppio/matrix/matrix.h"

namespace doppio {

/// Empty statistics are sized first. The weights, if given, are one for each frame.
template <class Space>
DOPPIO_API void AccumulateCmvnStats(const MatrixOps<float, Space>& features, Matrix<double>* stats,
                                    const VectorBase<float>* weights = nullptr);

struct DOPPIO_API CmvnOptions {
  bool norm_vars = false;          ///< divide by the standard deviation too
  bool reverse = false;            ///< undo the normalisation
  std::vector<int32> skip_dims{};  ///< columns to leave as they are
};

/// Subtracts the mean.
template <class Space>
DOPPIO_API void ApplyCmvn(const MatrixBase<double>& stats, const CmvnOptions& options,
                          MatrixOps<float, Space>* features);

}  // namespace doppio
