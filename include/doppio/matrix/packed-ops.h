/// Symmetric and triangular matrices, on the host and on the device. They store the lower triangle,
/// row by row: (r, c) is at r (r + 1) / 2 + c. The notation is that of matrix-ops.h.
#pragma once

#include <iosfwd>
#include <utility>

#include "doppio/matrix/functions.h"

namespace doppio {

/// PackedMatrix and CuPackedMatrix: the storage, and what does not depend on its meaning.
template <class Real, class Space>
class DOPPIO_API PackedOps {
 public:
  PackedOps() = default;
  explicit PackedOps(MatrixIndexT rows, MatrixResizeType resize = kSetZero) {
    Resize(rows, resize);
  }
  template <class Other, class OtherSpace>
  explicit PackedOps(const PackedOps<Other, OtherSpace>& a) : PackedOps(a.NumRows(), kUndefined) {
    CopyFromPacked(a);
  }
  PackedOps(const PackedOps& other) { *this = other; }
  PackedOps(PackedOps&& other) noexcept { Swap(&other); }
  ~PackedOps() = default;

  PackedOps& operator=(const PackedOps& other) {
    if (this == &other) return *this;
    Resize(other.NumRows(), kUndefined);
    CopyFromPacked(other);
    return *this;
  }
  PackedOps& operator=(PackedOps&& other) noexcept {
    PackedOps(std::move(other)).Swap(this);
    return *this;
  }

  void Resize(MatrixIndexT rows, MatrixResizeType resize = kSetZero);
  void Destroy() { Resize(0); }
  /// Moves no data within one space.
  void Swap(PackedOps* other) noexcept {
    buffer_.Swap(&other->buffer_);
    std::swap(rows_, other->rows_);
  }
  template <class OtherSpace>
  void Swap(PackedOps<Real, OtherSpace>* other) {
    PackedOps incoming(*other);
    *other = PackedOps<Real, OtherSpace>(*this);
    Swap(&incoming);
  }

  MatrixIndexT NumRows() const { return rows_; }
  MatrixIndexT NumCols() const { return rows_; }
  size_t SizeInBytes() const { return sizeof(Real) * detail::TriangleSize(rows_); }
  Real* Data() { return buffer_.As<Real>(); }
  const Real* Data() const { return buffer_.As<Real>(); }

  /// (r, c) and (c, r) are the same element. On the device it can only be read.
  Real operator()(MatrixIndexT r, MatrixIndexT c) const {
    if constexpr (detail::kIsHost<Space>) return *Address(r, c);
    Real value = 0;
    detail::CopyBytes(detail::RouteBetween(Space("reading an element"), detail::Host{}), &value,
                      Address(r, c), sizeof(Real));
    return value;
  }
  std::conditional_t<detail::kIsHost<Space>, Real&, Real> operator()(MatrixIndexT r,
                                                                     MatrixIndexT c) {
    if constexpr (detail::kIsHost<Space>) {
      return *Address(r, c);
    } else {
      return std::as_const(*this)(r, c);
    }
  }

  template <class Other, class OtherSpace>
  void CopyFromPacked(const PackedOps<Other, OtherSpace>& a);
  template <class Other, class OtherSpace>
  void CopyToPacked(PackedOps<Other, OtherSpace>* a) const {
    a->CopyFromPacked(*this);
  }
  /// v holds the stored elements.
  template <class Other>
  void CopyFromVec(const VectorOps<Other, Space>& v);

  void SetZero();
  void SetUnit();
  void SetRandn();
  void Scale(Real factor);
  /// S += alpha A
  void AddPacked(Real alpha, const PackedOps& a);
  /// These touch the diagonal alone.
  void SetDiag(Real value);
  void AddToDiag(Real value);
  void ScaleDiag(Real factor);

  Real Trace() const;
  /// The largest and the least of the stored elements.
  Real Max() const;
  Real Min() const;

  /// In Kaldi's binary or text form. Read resizes, unless there are elements to add to.
  void Write(std::ostream& out, bool binary) const;
  void Read(std::istream& in, bool binary, bool add = false);

 protected:
  Real* Address(MatrixIndexT r, MatrixIndexT c) const {
    detail::CheckRange("packed element", "rows", r, 1, rows_);
    detail::CheckRange("packed element", "columns", c, 1, rows_);
    return buffer_.As<Real>() + detail::TriangleSize(std::max(r, c)) + std::min(r, c);
  }

 private:
  detail::Buffer buffer_;
  MatrixIndexT rows_ = 0;
};

/// What SpMatrix and CuSpMatrix share.
template <class Real, class Space>
class DOPPIO_API SpOps : public PackedOps<Real, Space> {
  using Packed = PackedOps<Real, Space>;

 public:
  // Kaldi's defaults differ between the host and the device.
  static constexpr SpCopyType kDefaultCopy = detail::kIsHost<Space> ? kTakeMean : kTakeLower;
  static constexpr float kDefaultTolerance = detail::kIsHost<Space> ? 0.01F : 0.001F;

  SpOps() = default;
  explicit SpOps(MatrixIndexT rows, MatrixResizeType resize = kSetZero) : Packed(rows, resize) {}
  template <class Other, class OtherSpace>
  explicit SpOps(const SpOps<Other, OtherSpace>& a) : Packed(a) {}
  explicit SpOps(const MatrixOps<Real, Space>& a, SpCopyType copy = kDefaultCopy)
      : Packed(a.NumRows(), kUndefined) {
    CopyFromMat(a, copy);
  }

  void CopyFromMat(const MatrixOps<Real, Space>& a, SpCopyType copy = kDefaultCopy);
  template <class Other, class OtherSpace>
  void CopyFromSp(const SpOps<Other, OtherSpace>& a) {
    this->CopyFromPacked(a);
  }
  template <class Other, class OtherSpace>
  void CopyToSp(SpOps<Other, OtherSpace>* a) const {
    a->CopyFromPacked(*this);
  }

  /// S += alpha A
  void AddSp(Real alpha, const SpOps& a) { this->AddPacked(alpha, a); }
  /// S += alpha v v'
  template <class Other>
  void AddVec2(Real alpha, const VectorOps<Other, Space>& v);
  /// S = beta S + alpha op(A) op(A)'
  void AddMat2(Real alpha, const MatrixOps<Real, Space>& a, MatrixTransposeType t, Real beta);
  /// On the GPU, S must be positive definite.
  void Invert();

  /// The norm of the full matrix, with both triangles.
  Real FrobeniusNorm() const;
  /// |S - A| <= tolerance max(|S|, |A|)
  bool ApproxEqual(const SpOps& a, float tolerance = kDefaultTolerance) const;
};

/// What TpMatrix and CuTpMatrix share.
template <class Real, class Space>
class DOPPIO_API TpOps : public PackedOps<Real, Space> {
  using Packed = PackedOps<Real, Space>;

 public:
  TpOps() = default;
  explicit TpOps(MatrixIndexT rows, MatrixResizeType resize = kSetZero) : Packed(rows, resize) {}
  template <class Other, class OtherSpace>
  explicit TpOps(const TpOps<Other, OtherSpace>& a) : Packed(a) {}
  explicit TpOps(const MatrixOps<Real, Space>& a, MatrixTransposeType t = kNoTrans)
      : Packed(a.NumRows(), kUndefined) {
    CopyFromMat(a, t);
  }

  /// The lower triangle of op(A).
  void CopyFromMat(const MatrixOps<Real, Space>& a, MatrixTransposeType t = kNoTrans);
  template <class Other, class OtherSpace>
  void CopyFromTp(const TpOps<Other, OtherSpace>& a) {
    this->CopyFromPacked(a);
  }

  /// S S' = A. Throws as the Cholesky of a full matrix does.
  void Cholesky(const SpOps<Real, Space>& a);
  /// Computed in double, since the inverse of a triangle is often ill-conditioned. Throws if the
  /// diagonal has a 0.
  void Invert();
};

/// The trace of A B.
template <class Real, class Other, class Space>
DOPPIO_API Real TraceSpSp(const SpOps<Real, Space>& a, const SpOps<Other, Space>& b);

template <class Real, class Space>
bool ApproxEqual(const SpOps<Real, Space>& a, const SpOps<Real, Space>& b,
                 float tolerance = SpOps<Real, Space>::kDefaultTolerance) {
  return a.ApproxEqual(b, tolerance);
}
template <class Real, class Space>
void AssertEqual(const SpOps<Real, Space>& a, const SpOps<Real, Space>& b,
                 float tolerance = SpOps<Real, Space>::kDefaultTolerance) {
  detail::CheckEqual(a.ApproxEqual(b, tolerance), "matrices", tolerance);
}

namespace detail {

template <class Real, class Space>
DOPPIO_API void WriteText(std::ostream& out, const PackedOps<Real, Space>& a);

}  // namespace detail

template <class Real, class Space>
std::ostream& operator<<(std::ostream& out, const PackedOps<Real, Space>& a) {
  detail::WriteText(out, a);
  return out;
}

}  // namespace doppio
