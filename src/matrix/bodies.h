/// What the files that hold the bodies of the classes' methods share.
#pragma once

#include <cmath>

#include "base/check.h"
#include "doppio/matrix/functions.h"
#include "kernels/engines.h"

namespace doppio::detail {

/// The shape of op(A).
inline Shape ShapeOf(Shape a, MatrixTransposeType t) {
  return t == kTrans ? Shape{a.cols, a.rows} : a;
}

template <class T>
Shape ShapeOf(const View<T>& a, MatrixTransposeType t = kNoTrans) {
  return ShapeOf(a.shape, t);
}

inline void CheckSameShape(const char* call, const char* name, Shape found, Shape wanted) {
  if (found.rows == wanted.rows && found.cols == wanted.cols) return;
  Fail("{}: {} is {}x{} but must be {}x{}", call, name, found.rows, found.cols, wanted.rows,
       wanted.cols);
}

/// A negative `found` is a length that is not known.
inline void CheckSameDim(const char* call, const char* name, int64 found, int64 wanted) {
  if (found == wanted || found < 0) return;
  Fail("{}: {} has {} elements but must have {}", call, name, found, wanted);
}

inline void CheckSquare(const char* call, Shape shape) {
  if (shape.rows == shape.cols) return;
  Fail("{}: the matrix is {}x{}, not square", call, shape.rows, shape.cols);
}

/// Throws unless the product of `left` and `right` has the shape `result`.
inline void CheckProduct(const char* call, Shape result, Shape left, Shape right) {
  if (left.cols != right.rows) {
    Fail("{}: op(A) is {}x{} but op(B) is {}x{}", call, left.rows, left.cols, right.rows,
         right.cols);
  }
  CheckSameShape(call, "the result", result, {left.rows, right.cols});
}

/// LAPACK's iterations may not end otherwise.
template <class HostMatrix>
void CheckFinite(const char* call, const HostMatrix& a) {
  if (!std::isfinite(a.LargestAbsElem())) Fail("{}: the matrix holds a NaN or an infinity", call);
}

inline MatrixTransposeType Opposite(MatrixTransposeType t) {
  return t == kTrans ? kNoTrans : kTrans;
}

/// Calls use(operand) with op(A) as an operand.
template <class T, class Use>
void WithOperand(const View<T>& a, MatrixTransposeType t, Use use) {
  if (t == kTrans) return use(Transposed<T>{a});
  use(a);
}

/// The diagonal of A, as a column.
template <class T>
View<T> Diagonal(const View<T>& a) {
  return {a.data, {Smaller(a.shape.rows, a.shape.cols), 1}, a.stride + 1};
}

/// A vector as a column.
template <class T>
View<T> AsColumn(const View<T>& v) {
  return {v.data, {v.shape.cols, 1}, 1};
}

/// A list as a row.
template <class T>
View<T> AsRow(const T* data, int32 count) {
  return {const_cast<T*>(data), {1, count}, count};
}

/// The bytes to move for a plain copy between two views of one shape.
template <class T>
Transfer RowsOf(const View<T>& to, const View<T>& from) {
  return {to.data,
          to.stride * sizeof(T),
          from.data,
          from.stride * sizeof(T),
          to.shape.cols * sizeof(T),
          static_cast<size_t>(to.shape.rows)};
}

/// Temporaries, and views, that have the public methods.
template <class Real, class Space>
using Dense = MatrixOwner<MatrixOps<Real, Space>>;
template <class Real, class Space>
using DenseVector = VectorOwner<VectorOps<Real, Space>>;

template <class Real, class Space>
struct MatrixRef : MatrixOps<Real, Space> {
  explicit MatrixRef(const detail::View<Real>& view) {
    if (view.shape.Size() > 0) this->view_ = view;
  }
};

/// Whether the magnitudes of (A - A') / 2 add up to at most `tolerance` times those of the
/// symmetric part, over one triangle.
template <class Real, class Space>
bool IsNearlySymmetric(const MatrixOps<Real, Space>& a, Real tolerance);

/// op(A) op(B)
template <class Real>
Dense<Real, Host> ProductOf(const char* call, const MatrixOps<Real, Host>& a,
                            MatrixTransposeType ta, const MatrixOps<Real, Host>& b,
                            MatrixTransposeType tb) {
  const Shape shape{ShapeOf(a.View(), ta).rows, ShapeOf(b.View(), tb).cols};
  CheckProduct(call, shape, ShapeOf(a.View(), ta), ShapeOf(b.View(), tb));
  Dense<Real, Host> product(shape.rows, shape.cols, kUndefined);
  product.AddMatMat(1, a, ta, b, tb, 0);
  return product;
}

/// An uninitialised matrix that lasts for one call.
template <class T>
class Scratch {
 public:
  template <class Space>
  Scratch(Space space, Shape shape, MatrixStrideType stride_type = kDefaultStride) {
    const int64 stride =
        stride_type == kDefaultStride ? DefaultStride(shape.cols, sizeof(T), Host{}) : shape.cols;
    buffer_ = Buffer(ArrayBytes(shape.rows * stride, sizeof(T)), space);
    view_ = {buffer_.As<T>(), shape, stride};
  }

  const detail::View<T>& View() const { return view_; }

 private:
  Buffer buffer_;
  detail::View<T> view_;
};

}  // namespace doppio::detail

/// Throws unless the matrix `a`, transposed if a flag follows, has the shape of `reference`.
#define DOPPIO_CHECK_SAME_SHAPE(reference, a, ...)    \
  ::doppio::detail::CheckSameShape(                   \
      __func__, __VA_OPT__("op(") #a __VA_OPT__(")"), \
      ::doppio::detail::ShapeOf((a).View() __VA_OPT__(, ) __VA_ARGS__), (reference).View().shape)

/// Throws unless the vector or list `v` has `dim` elements.
#define DOPPIO_CHECK_DIM(v, dim) ::doppio::detail::CheckSameDim(__func__, #v, (v).Dim(), dim)

/// X(Real, Space) for the four kinds of matrix.
#define DOPPIO_FOR_EACH_KIND(X) X(float, Host) X(double, Host) X(float, Device) X(double, Device)

/// X(Real, Space, Other) for each of those with each precision.
#define DOPPIO_FOR_EACH_MIX(X) DOPPIO_MIXES_IN(X, Host) DOPPIO_MIXES_IN(X, Device)
#define DOPPIO_MIXES_IN(X, Space) \
  X(float, Space, float) X(float, Space, double) X(double, Space, float) X(double, Space, double)

namespace doppio {

// For the bodies' files alone: no public header includes this one.
using namespace detail;  // NOLINT(google-build-using-namespace)

}  // namespace doppio
