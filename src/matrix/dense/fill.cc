// Constant and random fills.

#include "kernels/ops/elementwise.h"
#include "kernels/ops/random.h"
#include "matrix/bodies.h"

namespace doppio {

template <class Real, class Space>
void MatrixOps<Real, Space>::Set(Real value) {
  kernels::Map(Space{}, ops::Constant<Real>{value}, View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::SetRandn() {
  kernels::Map(Space{}, ops::Gaussian<Real>{NextRandomSource(Space{})}, View(), Positions{});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::SetRandUniform() {
  kernels::Map(Space{}, ops::Uniform<Real>{NextRandomSource(Space{})}, View(), Positions{});
}

template <class Real, class Space>
void VectorOps<Real, Space>::Set(Real value) {
  kernels::Map(Space{}, ops::Constant<Real>{value}, View());
}

template <class Real, class Space>
void VectorOps<Real, Space>::SetRandn() {
  kernels::Map(Space{}, ops::Gaussian<Real>{NextRandomSource(Space{})}, View(), Positions{});
}

template <class Real, class Space>
void VectorOps<Real, Space>::SetRandUniform() {
  kernels::Map(Space{}, ops::Uniform<Real>{NextRandomSource(Space{})}, View(), Positions{});
}

#define DOPPIO_INSTANTIATE(Real, Space)                   \
  template void MatrixOps<Real, Space>::Set(Real);        \
  template void MatrixOps<Real, Space>::SetRandn();       \
  template void MatrixOps<Real, Space>::SetRandUniform(); \
  template void VectorOps<Real, Space>::Set(Real);        \
  template void VectorOps<Real, Space>::SetRandn();       \
  template void VectorOps<Real, Space>::SetRandUniform();
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
