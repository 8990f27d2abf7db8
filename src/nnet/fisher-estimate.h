/// The small dense algebra of the online preconditioner, on the host.
///
/// The data's uncentred covariance is tracked as F = R' diag(d) R + rho I, where R has r
/// orthonormal rows of length D. In place of R the preconditioner keeps V = diag(sqrt(e)) R, with
///     e_i = 1 / (1 + beta / d_i),    beta = rho (1 + alpha) + alpha sum(d) / D,
/// since the inverse of F + (alpha tr F / D) I is then proportional to I - V'V.
#pragma once

#include <vector>

#include "doppio/matrix/matrix.h"

namespace doppio::detail {

struct FisherSpectrum {
  int32 dim = 0;
  double alpha = 0;
  double rho = 0;
  std::vector<double> d;
};

FisherSpectrum InitialSpectrum(int32 rank, int32 dim, double alpha);
Matrix<float> InitialBasis(const FisherSpectrum& spectrum);

struct Refresh {
  FisherSpectrum spectrum;
  /// The new V is this r x 2r matrix times [V; J].
  Matrix<float> mixture;
  /// Whether rounding may have left the new R far from orthonormal.
  bool suspect = false;
};

/// One step of subspace iteration on (eta / N) X'X + (1 - eta) F. With J = V X'X, `stats` holds
/// V J' above J J', and then a row that starts with |X|^2. Throws DivergenceError unless all are
/// finite.
Refresh RefreshSpectrum(const FisherSpectrum& old, const MatrixBase<float>& stats, int32 n,
                        double eta);

/// Whether R R' is close to the identity, given V V'.
bool IsOrthonormal(const FisherSpectrum& spectrum, const MatrixBase<float>& gram);

/// Makes the rows of R orthonormal again, first row first.
void Orthonormalize(const FisherSpectrum& spectrum, MatrixBase<float>* v);

}  // namespace doppio::detail
