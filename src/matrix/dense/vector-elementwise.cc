// The elementwise calls of vectors.

#include "doppio/kernels/ops/reductions.h"
#include "kernels/ops/elementwise.h"
#include "matrix/bodies.h"

namespace doppio {
namespace {

template <class Space, class Real>
void Clamp(Space space, View<Real> out, View<Real> in, Real low, Real high, MatrixIndexT* count) {
  if (count != nullptr) {
    *count = static_cast<MatrixIndexT>(
        kernels::ReduceAll(space, ops::CountOutside<Real>{{}, low, high}, in.shape, in));
  }
  kernels::Map(space, ops::Clamp<Real>{low, high}, out, in);
}

}  // namespace

template <class Real, class Space>
void VectorOps<Real, Space>::Add(Real value) {
  kernels::Map(Space{}, ops::AddConstant<Real>{value}, View(), View());
}

template <class Real, class Space>
void VectorOps<Real, Space>::Scale(Real factor) {
  kernels::Map(Space{}, ops::Scale<Real>{factor}, View(), View());
}

template <class Real, class Space>
void VectorOps<Real, Space>::InvertElements() {
  kernels::Map(Space{}, ops::Invert{}, View(), View());
}

template <class Real, class Space>
void VectorOps<Real, Space>::MulElements(const Vec& v) {
  DOPPIO_CHECK_DIM(v, Dim());
  kernels::Map(Space{}, ops::Multiply{}, View(), View(), v.View());
}

template <class Real, class Space>
void VectorOps<Real, Space>::DivElements(const Vec& v) {
  DOPPIO_CHECK_DIM(v, Dim());
  kernels::Map(Space{}, ops::Divide{}, View(), View(), v.View());
}

template <class Real, class Space>
template <class Other>
void VectorOps<Real, Space>::AddVec(Real alpha, const VectorOps<Other, Space>& v, Real beta) {
  DOPPIO_CHECK_DIM(v, Dim());
  kernels::Map(Space{}, ops::AddScaled<Real>{alpha, beta}, View(), Prior(View(), beta), v.View());
}

template <class Real, class Space>
void VectorOps<Real, Space>::AddVecVec(Real alpha, const Vec& u, const Vec& v, Real beta) {
  DOPPIO_CHECK_DIM(u, Dim());
  DOPPIO_CHECK_DIM(v, Dim());
  kernels::Map(Space{}, ops::AddProduct<Real>{alpha, beta}, View(), Prior(View(), beta), u.View(),
               v.View());
}

template <class Real, class Space>
void VectorOps<Real, Space>::Floor(const Vec& v, Real floor, MatrixIndexT* count) {
  DOPPIO_CHECK_DIM(v, Dim());
  Clamp(Space{}, View(), v.View(), floor, math::kInfinity<Real>, count);
}

template <class Real, class Space>
void VectorOps<Real, Space>::Ceiling(const Vec& v, Real ceiling, MatrixIndexT* count) {
  DOPPIO_CHECK_DIM(v, Dim());
  Clamp(Space{}, View(), v.View(), -math::kInfinity<Real>, ceiling, count);
}

template <class Real, class Space>
void VectorOps<Real, Space>::Pow(const Vec& v, Real power) {
  DOPPIO_CHECK_DIM(v, Dim());
  kernels::Map(Space{}, ops::Pow<Real>{power}, View(), v.View());
}

template <class Real, class Space>
void VectorOps<Real, Space>::ApplyExp() {
  kernels::Map(Space{}, ops::Exp{}, View(), View());
}

template <class Real, class Space>
void VectorOps<Real, Space>::ApplyLog() {
  CheckMayWait(Space{});
  const Real least = Min();
  DOPPIO_CHECK(least >= 0, "the vector holds the negative number {}", least);
  kernels::Map(Space{}, ops::Log{}, View(), View());
}

template <class Real, class Space>
void VectorOps<Real, Space>::ReplaceValue(Real from, Real to) {
  kernels::Map(Space{}, ops::Replace<Real>{from, to}, View(), View());
}

#define DOPPIO_INSTANTIATE(Real, Space)                                                     \
  template void VectorOps<Real, Space>::Add(Real);                                          \
  template void VectorOps<Real, Space>::Scale(Real);                                        \
  template void VectorOps<Real, Space>::InvertElements();                                   \
  template void VectorOps<Real, Space>::MulElements(const Vec&);                            \
  template void VectorOps<Real, Space>::DivElements(const Vec&);                            \
  template void VectorOps<Real, Space>::AddVecVec(Real, const Vec&, const Vec&, Real);      \
  template void VectorOps<Real, Space>::Floor(const Vec&, Real, MatrixIndexT*);             \
  template void VectorOps<Real, Space>::Ceiling(const Vec&, Real, MatrixIndexT*);           \
  template void VectorOps<Real, Space>::Pow(const Vec&, Real);                              \
  template void VectorOps<Real, Space>::ApplyExp();                                         \
  template void VectorOps<Real, Space>::ApplyLog();                                         \
  template void VectorOps<Real, Space>::ReplaceValue(Real, Real);                           \
  template void VectorOps<Real, Space>::AddVec(Real, const VectorOps<float, Space>&, Real); \
  template void VectorOps<Real, Space>::AddVec(Real, const VectorOps<double, Space>&, Real);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
