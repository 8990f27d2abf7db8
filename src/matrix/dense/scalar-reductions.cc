// Reductions to one number.

#include "doppio/kernels/ops/reductions.h"
#include "matrix/totals.h"

namespace doppio {
namespace {

template <class Space, class Real>
bool AreClose(Space space, const View<Real>& a, const View<Real>& b, float tolerance) {
  const auto squares = [&](const View<Real>& x, const View<Real>& y) {
    return std::pair(kernels::ReduceAll(space, ops::SumOfSquaredDifferences<Real>{}, x.shape, x, y),
                     kernels::ReduceAll(space, ops::SumOfSquares<Real>{}, x.shape, x));
  };
  auto [distance, size] = squares(a, b);
  if (!IsReliableNorm(math::Sqrt(size)) || !std::isfinite(distance)) {
    const auto largest = [&](const View<Real>& x) {
      return kernels::ReduceAll(space, ops::MaxAbs<Real>{}, x.shape, x);
    };
    const Real peak = ops::MaxAbs<Real>::Merge(largest(a), largest(b));
    if (peak == 0 || !std::isfinite(peak)) return peak == 0;
    // Scales to a peak near 1. It takes two steps, since one factor may be out of range.
    const int exponent = -std::ilogb(peak);
    const auto scaled = [&](const View<Real>& x) {
      Dense<Real, Space> copy((MatrixRef<Real, Space>(x)));
      copy.Scale(std::ldexp(Real{1}, exponent / 2));
      copy.Scale(std::ldexp(Real{1}, exponent - exponent / 2));
      return copy;
    };
    std::tie(distance, size) = squares(scaled(a).View(), scaled(b).View());
  }
  return math::Sqrt(distance) <= tolerance * math::Sqrt(size);
}

}  // namespace

template <class Real, class Space>
Real MatrixOps<Real, Space>::Sum() const {
  return Totals<Real, Space>(__func__).Sum(View());
}

template <class Real, class Space>
Real MatrixOps<Real, Space>::Max() const {
  return Totals<Real, Space>(__func__).Max(*this);
}

template <class Real, class Space>
Real MatrixOps<Real, Space>::Min() const {
  return Totals<Real, Space>(__func__).Min(*this);
}

template <class Real, class Space>
Real MatrixOps<Real, Space>::FrobeniusNorm() const {
  return Totals<Real, Space>(__func__).Norm(View(), 2);
}

template <class Real, class Space>
Real MatrixOps<Real, Space>::Trace(bool check_square) const {
  return Totals<Real, Space>(__func__).Trace(*this, check_square);
}

template <class Real, class Space>
bool MatrixOps<Real, Space>::ApproxEqual(const Mat& a, float tolerance) const {
  DOPPIO_CHECK_SAME_SHAPE(*this, a);
  return AreClose(Space{}, View(), a.View(), tolerance);
}

template <class Real, class Space>
Real VectorOps<Real, Space>::Sum() const {
  return Totals<Real, Space>(__func__).Sum(View());
}

template <class Real, class Space>
Real VectorOps<Real, Space>::Max() const {
  return Totals<Real, Space>(__func__).Max(View());
}

template <class Real, class Space>
Real VectorOps<Real, Space>::Min() const {
  return Totals<Real, Space>(__func__).Min(View());
}

template <class Real, class Space>
Real VectorOps<Real, Space>::Norm(Real p) const {
  return Totals<Real, Space>(__func__).Norm(View(), p);
}

template <class Real, class Space>
bool VectorOps<Real, Space>::ApproxEqual(const Vec& v, float tolerance) const {
  DOPPIO_CHECK_DIM(v, Dim());
  return AreClose(Space{}, View(), v.View(), tolerance);
}

template <class Real, class Space>
Real TraceMatMat(const MatrixOps<Real, Space>& a, const MatrixOps<Real, Space>& b,
                 MatrixTransposeType t) {
  return Totals<Real, Space>(__func__).TraceMatMat(a, b, t);
}

template <class Real, class Other, class Space>
Real VecVec(const VectorOps<Real, Space>& u, const VectorOps<Other, Space>& v) {
  return Totals<Real, Space>(__func__).VecVec(u, v);
}

template <class Real, class Space>
Real MatrixOps<Real, Space>::SquaredDistanceFromUnit() const {
  CheckSquare("IsUnit", View().shape);
  return kernels::ReduceAll(Space("IsUnit"), ops::SumOfSquaresFromUnit<Real>{}, View().shape,
                            View(), Positions{});
}

template <class Real, class Space>
Real VecMatVec(const VectorOps<Real, Space>& u, const MatrixOps<Real, Space>& a,
               const VectorOps<Real, Space>& v) {
  return Totals<Real, Space>(__func__).VecMatVec(u, a, v);
}

void detail::CheckEqual(bool equal, const char* objects, float tolerance) {
  if (!equal) Fail("AssertEqual: the {} differ by more than the tolerance {}", objects, tolerance);
}

#define DOPPIO_INSTANTIATE(Real, Space)                                                   \
  template Real MatrixOps<Real, Space>::Sum() const;                                      \
  template Real MatrixOps<Real, Space>::Max() const;                                      \
  template Real MatrixOps<Real, Space>::Min() const;                                      \
  template Real MatrixOps<Real, Space>::FrobeniusNorm() const;                            \
  template Real MatrixOps<Real, Space>::Trace(bool) const;                                \
  template bool MatrixOps<Real, Space>::ApproxEqual(const Mat&, float) const;             \
  template Real VectorOps<Real, Space>::Sum() const;                                      \
  template Real VectorOps<Real, Space>::Max() const;                                      \
  template Real VectorOps<Real, Space>::Min() const;                                      \
  template Real VectorOps<Real, Space>::Norm(Real) const;                                 \
  template bool VectorOps<Real, Space>::ApproxEqual(const Vec&, float) const;             \
  template Real MatrixOps<Real, Space>::SquaredDistanceFromUnit() const;                  \
  template Real TraceMatMat(const MatrixOps<Real, Space>&, const MatrixOps<Real, Space>&, \
                            MatrixTransposeType);                                         \
  template Real VecMatVec(const VectorOps<Real, Space>&, const MatrixOps<Real, Space>&,   \
                          const VectorOps<Real, Space>&);                                 \
  template Real VecVec(const VectorOps<Real, Space>&, const VectorOps<float, Space>&);    \
  template Real VecVec(const VectorOps<Real, Space>&, const VectorOps<double, Space>&);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
