/// The free functions of dense matrices and vectors, on the host and on the device.
#pragma once

#include <iosfwd>
#include <vector>

#include "doppio/matrix/owners.h"

namespace doppio {

/// The trace of A op(B); so kTrans gives the sum of A * B.
template <class Real, class Space>
DOPPIO_API Real TraceMatMat(const MatrixOps<Real, Space>& a, const MatrixOps<Real, Space>& b,
                            MatrixTransposeType t = kNoTrans);
template <class Real, class Space>
DOPPIO_API Real TraceMatSmat(const MatrixOps<Real, Space>& a,
                             const detail::SparseIn<Real, Space>& b,
                             MatrixTransposeType t = kNoTrans);

/// The dot product, in u's precision.
template <class Real, class Other, class Space>
DOPPIO_API Real VecVec(const VectorOps<Real, Space>& u, const VectorOps<Other, Space>& v);

/// u' A v
template <class Real, class Space>
DOPPIO_API Real VecMatVec(const VectorOps<Real, Space>& u, const MatrixOps<Real, Space>& a,
                          const VectorOps<Real, Space>& v);

template <class Real, class Space>
bool SameDim(const MatrixOps<Real, Space>& a, const MatrixOps<Real, Space>& b) {
  return a.NumRows() == b.NumRows() && a.NumCols() == b.NumCols();
}

template <class Real, class Space>
bool SameDimAndStride(const MatrixOps<Real, Space>& a, const MatrixOps<Real, Space>& b) {
  return SameDim(a, b) && a.Stride() == b.Stride();
}

namespace detail {

/// Throws for AssertEqual unless `equal`.
DOPPIO_API void CheckEqual(bool equal, const char* objects, float tolerance);

/// The text form, with the stream's own precision.
template <class Real, class Space>
DOPPIO_API void WriteText(std::ostream& out, const MatrixOps<Real, Space>& a);
template <class Real, class Space>
DOPPIO_API void WriteText(std::ostream& out, const VectorOps<Real, Space>& v);

/// c = beta c + alpha op(a) op(b), for each of them.
template <class Real>
struct DOPPIO_API Factors {
  View<Real> c;
  View<Real> a;
  View<Real> b;
};
template <class Real, class Space>
DOPPIO_API void MultiplyEach(const char* call, Space space, Real alpha,
                             const std::vector<Factors<Real>>& each, MatrixTransposeType ta,
                             MatrixTransposeType tb, Real beta);

}  // namespace detail

/// a.ApproxEqual(b, tolerance). AssertEqual throws if that is false.
template <class Real, class Space>
bool ApproxEqual(const MatrixOps<Real, Space>& a, const MatrixOps<Real, Space>& b,
                 float tolerance = 0.01F) {
  return a.ApproxEqual(b, tolerance);
}
template <class Real, class Space>
bool ApproxEqual(const VectorOps<Real, Space>& a, const VectorOps<Real, Space>& b,
                 float tolerance = 0.01F) {
  return a.ApproxEqual(b, tolerance);
}
template <class Real, class Space>
void AssertEqual(const MatrixOps<Real, Space>& a, const MatrixOps<Real, Space>& b,
                 float tolerance = 0.01F) {
  detail::CheckEqual(a.ApproxEqual(b, tolerance), "matrices", tolerance);
}
template <class Real, class Space>
void AssertEqual(const VectorOps<Real, Space>& a, const VectorOps<Real, Space>& b,
                 float tolerance = 0.01F) {
  detail::CheckEqual(a.ApproxEqual(b, tolerance), "vectors", tolerance);
}

/// The text form. Reading resizes an owner.
template <class Real, class Space>
std::ostream& operator<<(std::ostream& out, const MatrixOps<Real, Space>& a) {
  detail::WriteText(out, a);
  return out;
}
template <class Real, class Space>
std::ostream& operator<<(std::ostream& out, const VectorOps<Real, Space>& v) {
  detail::WriteText(out, v);
  return out;
}
template <class Object, class = decltype(std::declval<Object&>().Read(
                            std::declval<std::istream&>(), /*binary=*/false, /*add=*/false))>
std::istream& operator>>(std::istream& in, Object& object) {
  object.Read(in, /*binary=*/false);
  return in;
}

}  // namespace doppio
