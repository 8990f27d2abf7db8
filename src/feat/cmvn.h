/// Cepstral mean and variance normalisation. For features of width D the statistics are Kaldi's
/// 2 x (D + 1) matrix: the sums and the count, then the sums of squares and 0.
#pragma once

#include "doppio/matrix/matrix.h"

namespace doppio {

/// Empty statistics are sized first.
void AccumulateCmvnStats(const MatrixBase<float>& features, Matrix<double>* stats);

/// Subtracts the mean and, with norm_vars, divides by the standard deviation.
void ApplyCmvn(const MatrixBase<double>& stats, bool norm_vars, MatrixBase<float>* features);

}  // namespace doppio
