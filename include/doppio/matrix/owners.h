/// The storage of Matrix, CuMatrix, Vector and CuVector, on top of their base classes.
#pragma once

#include <algorithm>
#include <istream>
#include <type_traits>
#include <utility>
#include <vector>

#include "doppio/matrix/matrix-ops.h"
#include "doppio/matrix/vector-ops.h"
#include "doppio/runtime/memory.h"

namespace doppio::detail {

/// The elements of a stored matrix or vector, row by row.
template <class Real>
DOPPIO_API std::vector<Real> ReadMatrixElements(std::istream& in, bool binary, Shape* shape);
template <class Real>
DOPPIO_API std::vector<Real> ReadVectorElements(std::istream& in, bool binary);

/// to = from, or its transpose, across precisions and spaces. The shapes must match.
template <class To, class ToSpace, class From, class FromSpace>
DOPPIO_API void CopyView(ToSpace to_space, View<To> to, FromSpace from_space, View<From> from,
                         MatrixTransposeType t = kNoTrans);

template <class Base>
class DOPPIO_API MatrixOwner : public Base {
  using Real = typename Base::RealType;
  using Space = typename Base::SpaceType;

 public:
  MatrixOwner() = default;
  MatrixOwner(MatrixIndexT rows, MatrixIndexT cols, MatrixResizeType resize = kSetZero,
              MatrixStrideType stride = kDefaultStride) {
    Resize(rows, cols, resize, stride);
  }
  /// A copy of op(A).
  template <class Other, class OtherSpace>
  explicit MatrixOwner(const MatrixOps<Other, OtherSpace>& a, MatrixTransposeType t = kNoTrans) {
    Resize(t == kTrans ? a.NumCols() : a.NumRows(), t == kTrans ? a.NumRows() : a.NumCols(),
           kUndefined);
    this->CopyFromMat(a, t);
  }
  MatrixOwner(const MatrixOwner& other, MatrixTransposeType t = kNoTrans)
      : MatrixOwner(static_cast<const MatrixOps<Real, Space>&>(other), t) {}
  template <class Other>
  explicit MatrixOwner(const SpOps<Other, Space>& sp)
      : MatrixOwner(sp.NumRows(), sp.NumRows(), kUndefined) {
    this->CopyFromSp(sp);
  }
  template <class Other>
  explicit MatrixOwner(const TpOps<Other, Space>& tp, MatrixTransposeType t = kNoTrans)
      : MatrixOwner(tp.NumRows(), tp.NumRows(), kUndefined) {
    this->CopyFromTp(tp, t);
  }
  MatrixOwner(MatrixOwner&& other) noexcept { Swap(&other); }
  ~MatrixOwner() = default;

  MatrixOwner& operator=(const MatrixOwner& other) {
    if (this != &other) Assign(other);
    return *this;
  }
  MatrixOwner& operator=(MatrixOwner&& other) noexcept {
    MatrixOwner(std::move(other)).Swap(this);
    return *this;
  }

  /// An unchanged shape keeps the buffer. If memory runs out, the matrix is left empty.
  void Resize(MatrixIndexT rows, MatrixIndexT cols, MatrixResizeType resize = kSetZero,
              MatrixStrideType stride = kDefaultStride) {
    CheckShape("Resize", {rows, cols});
    CheckResizeType(resize, Space{});
    if (rows != this->NumRows() || cols != this->NumCols() ||
        (stride == kStrideEqualNumCols && this->Stride() != cols)) {
      if (resize == kCopyData) return ResizeAndKeep(rows, cols, stride);
      MatrixOwner().Swap(this);  // Frees first, which lowers the peak.
      const MatrixIndexT step =
          stride == kDefaultStride ? DefaultStride(cols, sizeof(Real), Space{}) : cols;
      buffer_ = Buffer(ArrayBytes(int64{rows} * step, sizeof(Real)), Space{});
      this->view_ = {buffer_.As<Real>(), {rows, cols}, step};
    }
    if (resize == kSetZero) ZeroBytes(this->Data(), this->SizeInBytes(), Space{});
  }

  /// Moves no data within one space.
  void Swap(MatrixOwner* other) noexcept {
    buffer_.Swap(&other->buffer_);
    std::swap(this->view_, other->view_);
  }
  template <class OtherBase>
  void Swap(MatrixOwner<OtherBase>* other) {
    MatrixOwner incoming(*other);
    *other = MatrixOwner<OtherBase>(*this);
    Swap(&incoming);
  }

  void Transpose() { *this = MatrixOwner(*this, kTrans); }

  /// Resizes, unless there are elements to add to.
  void Read(std::istream& in, bool binary, bool add = false) {
    if (add && this->NumRows() > 0) return Base::Read(in, binary, add);
    Shape shape;
    std::vector<Real> elements = ReadMatrixElements<Real>(in, binary, &shape);
    Resize(shape.rows, shape.cols, kUndefined);
    CopyView(Space{}, this->View(), Host{}, detail::View<Real>{elements.data(), shape, shape.cols});
  }

 protected:
  /// A may be a view of this matrix.
  template <class OtherSpace>
  void Assign(const MatrixOps<Real, OtherSpace>& a) {
    if (a.NumRows() != this->NumRows() || a.NumCols() != this->NumCols()) {
      MatrixOwner(a).Swap(this);
    } else {
      this->CopyFromMat(a);
    }
  }

 private:
  void ResizeAndKeep(MatrixIndexT rows, MatrixIndexT cols, MatrixStrideType stride) {
    MatrixOwner resized(rows, cols, kSetZero, stride);
    detail::View<Real> from = this->view_;
    detail::View<Real> to = resized.view_;
    from.shape = to.shape = {std::min(rows, this->NumRows()), std::min(cols, this->NumCols())};
    CopyView(Space{}, to, Space{}, from);
    Swap(&resized);
  }

  Buffer buffer_;
};

template <class Base>
class DOPPIO_API VectorOwner : public Base {
  using Real = typename Base::RealType;
  using Space = typename Base::SpaceType;

 public:
  VectorOwner() = default;
  explicit VectorOwner(MatrixIndexT dim, MatrixResizeType resize = kSetZero) {
    Resize(dim, resize);
  }
  template <class Other, class OtherSpace>
  explicit VectorOwner(const VectorOps<Other, OtherSpace>& v) {
    Assign(v);
  }
  VectorOwner(const VectorOwner& other) : Base() { Assign(other); }
  VectorOwner(VectorOwner&& other) noexcept { Swap(&other); }
  ~VectorOwner() = default;

  VectorOwner& operator=(const VectorOwner& other) {
    if (this != &other) Assign(other);
    return *this;
  }
  VectorOwner& operator=(VectorOwner&& other) noexcept {
    VectorOwner(std::move(other)).Swap(this);
    return *this;
  }

  void Resize(MatrixIndexT dim, MatrixResizeType resize = kSetZero) {
    CheckLength("Resize", dim);
    CheckResizeType(resize, Space{});
    if (dim != this->dim_) {
      VectorOwner old;
      if (resize == kCopyData) Swap(&old);
      Allocate(dim);
      if (resize == kCopyData) {
        this->SetZero();
        CopyBytes(RouteBetween(Host{}, Host{}), this->data_, old.data_,
                  sizeof(Real) * std::min(dim, old.dim_));
      }
    }
    if (resize == kSetZero) ZeroBytes(this->Data(), sizeof(Real) * dim, Space{});
  }

  /// Moves no data within one space.
  void Swap(VectorOwner* other) noexcept {
    buffer_.Swap(&other->buffer_);
    std::swap(this->data_, other->data_);
    std::swap(this->dim_, other->dim_);
  }
  template <class OtherBase>
  void Swap(VectorOwner<OtherBase>* other) {
    VectorOwner incoming(*other);
    *other = VectorOwner<OtherBase>(*this);
    Swap(&incoming);
  }

  /// Resizes, unless there are elements to add to.
  void Read(std::istream& in, bool binary, bool add = false) {
    if (add && this->dim_ > 0) return Base::Read(in, binary, add);
    const std::vector<Real> elements = ReadVectorElements<Real>(in, binary);
    Resize(static_cast<MatrixIndexT>(elements.size()), kUndefined);
    CopyBytes(RouteBetween(Host{}, Space{}), this->Data(), elements.data(),
              sizeof(Real) * elements.size());
  }

 protected:
  /// v may be a view of this vector.
  template <class Other, class OtherSpace>
  void Assign(const VectorOps<Other, OtherSpace>& v) {
    if (v.Dim() == this->dim_) return this->CopyFromVec(v);
    VectorOwner copy(v.Dim(), kUndefined);
    copy.CopyFromVec(v);
    Swap(&copy);
  }

 private:
  void Allocate(MatrixIndexT dim) {
    VectorOwner().Swap(this);
    buffer_ = Buffer(sizeof(Real) * dim, Space{});
    this->data_ = buffer_.As<Real>();
    this->dim_ = dim;
  }

  Buffer buffer_;
};

}  // namespace doppio::detail
