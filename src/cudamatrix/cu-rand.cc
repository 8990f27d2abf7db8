#include "doppio/cudamatrix/cu-rand.h"

#include "kernels/ops/random.h"
#include "matrix/bodies.h"

namespace doppio {

template <class Real>
void CuRand<Real>::BinarizeProbs(const CuMatrixBase<Real>& p, CuMatrixBase<Real>* out) {
  DOPPIO_CHECK_SAME_SHAPE(p, *out);
  kernels::Map(Device{}, ops::Bernoulli<Real>{{NextRandomSource(Device{})}}, out->View(), p.View(),
               Positions{});
}

template <class Real>
void CuRand<Real>::AddGaussNoise(CuMatrixBase<Real>* x, Real scale) {
  kernels::Map(Device{}, ops::AddNoise<Real>{{NextRandomSource(Device{})}, scale}, x->View(),
               x->View(), Positions{});
}

template class CuRand<float>;
template class CuRand<double>;

}  // namespace doppio
