/// Maximising quadratic functions, and conjugate gradients, on the host.
#pragma once

#include <string>
#include <utility>

#include "doppio/matrix/packed-matrix.h"

namespace doppio {

/// For the three solvers below. Their matrices H, P and Q are positive semidefinite, and H+ is the
/// inverse of H after its eigenvalues are floored at max(eps, the largest / K). Each solver works
/// in double, improves its last argument, and returns the gain. A step that would lose is not
/// taken.
struct DOPPIO_API SolverOptions {
  SolverOptions() = default;
  explicit SolverOptions(std::string problem) : name(std::move(problem)) {}

  /// Throws unless K > 10 and eps < 1e-10.
  void Check() const;

  double K = 1e4;
  double eps = 1e-40;
  std::string name = "[unknown]";  ///< of the problem, for messages
  /// Solves for the change of the unknowns, so the floor pulls towards their old values, and not 0.
  bool optimize_delta = true;
  /// First rescales the unknowns, so that H or Q has a unit diagonal.
  bool diagonal_precondition = false;
  bool print_debug_output = true;  ///< logs how many eigenvalues were floored
};

/// Maximises g' x - x' H x / 2, by x += H+ (g - H x).
template <class Real>
DOPPIO_API Real SolveQuadraticProblem(const SpMatrix<Real>& h, const VectorBase<Real>& g,
                                      const SolverOptions& options, VectorBase<Real>* x);

/// Maximises tr(M' P Y) - tr(P M Q M') / 2, by M += (Y - M Q) Q+.
template <class Real>
DOPPIO_API Real SolveQuadraticMatrixProblem(const SpMatrix<Real>& q, const MatrixBase<Real>& y,
                                            const SpMatrix<Real>& p, const SolverOptions& options,
                                            MatrixBase<Real>* m);

/// Maximises tr(M' G) - tr(P1 M Q1 M') / 2 - tr(P2 M Q2 M') / 2, for a positive definite P1. It
/// floors only where the problem is singular.
template <class Real>
DOPPIO_API Real SolveDoubleQuadraticMatrixProblem(
    const MatrixBase<Real>& g, const SpMatrix<Real>& p1, const SpMatrix<Real>& p2,
    const SpMatrix<Real>& q1, const SpMatrix<Real>& q2, const SolverOptions& options,
    MatrixBase<Real>* m);

struct DOPPIO_API LinearCgdOptions {
  int32 max_iters = -1;  ///< negative for no limit but the dimension plus 5
  double max_error = 0;  ///< of the residual's 2-norm
  /// The residual is computed anew whenever its norm has moved by this factor.
  double recompute_residual_factor = 0.01;
};

/// Runs conjugate gradients on A x = b, for a positive definite A, from the x that it is given.
/// Returns the number of steps, less the one that converged. If none did and the residual has
/// grown, it warns, and gives SolveQuadraticProblem's answer.
template <class Real>
DOPPIO_API int32 LinearCgd(const LinearCgdOptions& options, const SpMatrix<Real>& a,
                           const VectorBase<Real>& b, VectorBase<Real>* x);

}  // namespace doppio
