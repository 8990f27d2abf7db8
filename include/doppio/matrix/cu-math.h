/// Kaldi's namespace cu: the steps of neural networks that are not methods. They take host
/// operands too.
#pragma once

#include "doppio/matrix/matrix-ops.h"
#include "doppio/matrix/vector-ops.h"

namespace doppio::cu {

/// Scales each row x, of width D, to a root mean square of `rms`: y = f x, with
/// f = max(x . x / (D rms^2), 2^-66)^(-1/2). With add_log, Y has one more column, for log(rms / f).
/// Y may start where X does.
template <class Real, class Space>
DOPPIO_API void NormalizePerRow(const MatrixOps<Real, Space>& x, detail::Given<Real> rms,
                                bool add_log, MatrixOps<Real, Space>* y);

/// Takes the derivative E at that call's output back to X, and adds it to G. If G starts where E
/// does, it is overwritten instead.
template <class Real, class Space>
DOPPIO_API void DiffNormalizePerRow(const MatrixOps<Real, Space>& x,
                                    const MatrixOps<Real, Space>& e, detail::Given<Real> rms,
                                    bool add_log, MatrixOps<Real, Space>* g);

/// x, moved out to a distance of epsilon from 0. A 0 becomes positive.
template <class Real, class Space>
DOPPIO_API void EnsureNonzero(const MatrixOps<Real, Space>& x, detail::Given<Real> epsilon,
                              MatrixOps<Real, Space>* y);
template <class Real, class Space>
DOPPIO_API void EnsureNonzero(const VectorOps<Real, Space>& x, detail::Given<Real> epsilon,
                              VectorOps<Real, Space>* y);

/// Y(r, k D + c) = X(r + offsets[k], c), with the row held within X, whose width is D.
template <class Real, class Space>
DOPPIO_API void Splice(const MatrixOps<Real, Space>& x,
                       const detail::Given<detail::List<int32, Space>>& offsets,
                       MatrixOps<Real, Space>* y);

/// Y(r, c) = X(r, ix[c])
template <class Real, class Space>
void Copy(const MatrixOps<Real, Space>& x, const detail::Given<detail::List<int32, Space>>& ix,
          MatrixOps<Real, Space>* y) {
  y->CopyCols(x, ix);
}

/// Y(r, c) = X(ix[r], c), in as many rows as there are indexes. X and Y have the same shape.
template <class Real, class Space>
DOPPIO_API void Randomize(const MatrixOps<Real, Space>& x,
                          const detail::Given<detail::List<int32, Space>>& ix,
                          MatrixOps<Real, Space>* y);

/// Moves each weight by l1 towards 0. Where the update w - rate g would then take it across 0, the
/// weight and its gradient become 0.
template <class Real, class Space>
DOPPIO_API void RegularizeL1(MatrixOps<Real, Space>* weights, MatrixOps<Real, Space>* gradients,
                             detail::Given<Real> l1, detail::Given<Real> rate);

/// An LSTM's H cells. X is 5H wide, or 5H + 3 with scalars for dropout; the peepholes are 3 x H,
/// and Y is 2H wide. docs/matrix.md has the formulas.
template <class Real, class Space>
DOPPIO_API void ComputeLstmNonlinearity(const MatrixOps<Real, Space>& x,
                                        const MatrixOps<Real, Space>& peepholes,
                                        MatrixOps<Real, Space>* y);

/// Takes the derivative E at Y back. `dx` may be null, and the last four are all null or none is.
/// `slope_sums` may be `old_slope_sums`.
template <class Real, class Space>
DOPPIO_API void BackpropLstmNonlinearity(const MatrixOps<Real, Space>& x,
                                         const MatrixOps<Real, Space>& peepholes,
                                         const MatrixOps<Real, Space>& e,
                                         const MatrixOps<double, Space>& old_slope_sums,
                                         const VectorOps<Real, Space>& repair_config, double count,
                                         detail::Given<MatrixOps<Real, Space>>* dx,
                                         detail::Given<MatrixOps<Real, Space>>* d_peepholes,
                                         detail::Given<MatrixOps<double, Space>>* value_sums,
                                         detail::Given<MatrixOps<double, Space>>* slope_sums,
                                         detail::Given<MatrixOps<Real, Space>>* repairs);

/// Kaldi's names for the same two with host operands.
template <class Real>
void CpuComputeLstmNonlinearity(const MatrixOps<Real, detail::Host>& x,
                                const MatrixOps<Real, detail::Host>& peepholes,
                                MatrixOps<Real, detail::Host>* y) {
  ComputeLstmNonlinearity(x, peepholes, y);
}

template <class Real>
void CpuBackpropLstmNonlinearity(const MatrixOps<Real, detail::Host>& x,
                                 const MatrixOps<Real, detail::Host>& peepholes,
                                 const MatrixOps<Real, detail::Host>& e,
                                 const MatrixOps<double, detail::Host>& old_slope_sums,
                                 const VectorOps<Real, detail::Host>& repair_config, double count,
                                 detail::Given<MatrixOps<Real, detail::Host>>* dx,
                                 detail::Given<MatrixOps<Real, detail::Host>>* d_peepholes,
                                 MatrixOps<double, detail::Host>* value_sums,
                                 MatrixOps<double, detail::Host>* slope_sums,
                                 detail::Given<MatrixOps<Real, detail::Host>>* repairs) {
  BackpropLstmNonlinearity(x, peepholes, e, old_slope_sums, repair_config, count, dx, d_peepholes,
                           value_sums, slope_sums, repairs);
}

}  // namespace doppio::cu
