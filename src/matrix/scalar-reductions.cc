// Reductions to one number.

#include "doppio/kernels/ops/reductions.h"
#include "doppio/matrix/bodies.h"

namespace doppio {
namespace {

template <class Space, class Real>
Real SumOf(Space space, const View<Real>& a) {
  if (OnGpu(space)) return kernels::ReduceAll(space, ops::Sum<Real>{}, a.shape, a);
  return static_cast<Real>(kernels::ReduceAll(space, ops::Sum<double>{}, a.shape, a));
}

template <class Space, class Real>
bool AreClose(Space space, const View<Real>& a, const View<Real>& b, float tolerance) {
  const Real distance =
      kernels::ReduceAll(space, ops::SumOfSquaredDifferences<Real>{}, a.shape, a, b);
  const Real size = kernels::ReduceAll(space, ops::SumOfSquares<Real>{}, a.shape, a);
  return math::Sqrt(distance) <= tolerance * math::Sqrt(size);
}

}  // namespace

template <class Real, class Space>
Real MatrixOps<Real, Space>::Sum() const {
  return SumOf(Space{}, View());
}

template <class Real, class Space>
Real MatrixOps<Real, Space>::Max() const {
  DOPPIO_CHECK(NumRows() > 0, "the matrix is empty");
  return kernels::ReduceAll(Space{}, ops::Max<Real>{}, View().shape, View());
}

template <class Real, class Space>
Real MatrixOps<Real, Space>::Min() const {
  DOPPIO_CHECK(NumRows() > 0, "the matrix is empty");
  return kernels::ReduceAll(Space{}, ops::Min<Real>{}, View().shape, View());
}

template <class Real, class Space>
Real MatrixOps<Real, Space>::FrobeniusNorm() const {
  return math::Sqrt(kernels::ReduceAll(Space{}, ops::SumOfSquares<Real>{}, View().shape, View()));
}

template <class Real, class Space>
Real MatrixOps<Real, Space>::Trace(bool check_square) const {
  if (check_square) CheckSquare(__func__, View().shape);
  return SumOf(Space{}, Diagonal(View()));
}

template <class Real, class Space>
bool MatrixOps<Real, Space>::ApproxEqual(const Mat& a, float tolerance) const {
  DOPPIO_CHECK_SAME_SHAPE(*this, a);
  return AreClose(Space{}, View(), a.View(), tolerance);
}

template <class Real, class Space>
Real VectorOps<Real, Space>::Sum() const {
  return SumOf(Space{}, View());
}

template <class Real, class Space>
Real VectorOps<Real, Space>::Max() const {
  return kernels::ReduceAll(Space{}, ops::Max<Real>{}, View().shape, View());
}

template <class Real, class Space>
Real VectorOps<Real, Space>::Min() const {
  return kernels::ReduceAll(Space{}, ops::Min<Real>{}, View().shape, View());
}

template <class Real, class Space>
bool VectorOps<Real, Space>::ApproxEqual(const Vec& v, float tolerance) const {
  DOPPIO_CHECK_DIM(v, Dim());
  return AreClose(Space{}, View(), v.View(), tolerance);
}

template <class Real, class Space>
Real TraceMatMat(const MatrixOps<Real, Space>& a, const MatrixOps<Real, Space>& b,
                 MatrixTransposeType t) {
  CheckSameShape(__func__, "op(b)", ShapeOf(b.View(), t), ShapeOf(a.View(), kTrans));
  if (t == kTrans)
    return kernels::ReduceAll(Space{}, ops::SumOfProducts<Real>{}, a.View().shape, a.View(),
                              b.View());
  const Scratch<Real> diagonal(Space{}, {1, a.NumCols()});
  kernels::ReduceCols(Space{}, ops::SumOfProducts<Real>{}, ops::Blend<Real>{1, 0},
                      diagonal.View().data, a.View().shape, a.View(), Transposed<Real>{b.View()});
  return SumOf(Space{}, diagonal.View());
}

template <class Real, class Other, class Space>
Real VecVec(const VectorOps<Real, Space>& u, const VectorOps<Other, Space>& v) {
  DOPPIO_CHECK_DIM(v, u.Dim());
  return kernels::ReduceAll(Space{}, ops::SumOfProducts<Real>{}, u.View().shape, u.View(),
                            v.View());
}

template <class Real, class Space>
Real MatrixOps<Real, Space>::SquaredDistanceFromUnit() const {
  CheckSquare("IsUnit", View().shape);
  return kernels::ReduceAll(Space{}, ops::SumOfSquaresFromUnit<Real>{}, View().shape, View(),
                            Positions{});
}

template <class Real, class Space>
Real VecMatVec(const VectorOps<Real, Space>& u, const MatrixOps<Real, Space>& a,
               const VectorOps<Real, Space>& v) {
  DOPPIO_CHECK_DIM(u, a.NumRows());
  DOPPIO_CHECK_DIM(v, a.NumCols());
  DenseVector<Real, Space> product(a.NumRows(), kUndefined);
  product.AddMatVec(1, a, kNoTrans, v, 0);
  return VecVec(u, product);
}

void detail::CheckEqual(bool equal, const char* objects, float tolerance) {
  if (!equal) Fail("AssertEqual: the {} differ by more than the tolerance {}", objects, tolerance);
}

DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE_OPS)

#define DOPPIO_INSTANTIATE(Real, Space)                                                   \
  template Real TraceMatMat(const MatrixOps<Real, Space>&, const MatrixOps<Real, Space>&, \
                            MatrixTransposeType);                                         \
  template Real VecMatVec(const VectorOps<Real, Space>&, const MatrixOps<Real, Space>&,   \
                          const VectorOps<Real, Space>&);                                 \
  template Real VecVec(const VectorOps<Real, Space>&, const VectorOps<float, Space>&);    \
  template Real VecVec(const VectorOps<Real, Space>&, const VectorOps<double, Space>&);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
