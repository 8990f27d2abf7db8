/// Arrays of any plain-data type, on the device: mostly index lists.
#pragma once

#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "doppio/matrix/matrix-common.h"
#include "doppio/runtime/memory.h"

namespace doppio {

template <class T>
class CuArrayBase : public detail::List<T, detail::Device> {
 public:
  CuArrayBase(const CuArrayBase&) = delete;
  CuArrayBase& operator=(const CuArrayBase&) = delete;

  /// The sizes must match.
  void CopyFromVec(const std::vector<T>& values) {
    CheckDim("CopyFromVec", values.size());
    detail::CopyBytes(detail::RouteBetween(false, OnGpu()), this->data_, values.data(), Bytes());
  }
  void CopyFromArray(const CuArrayBase& other) {
    CheckDim("CopyFromArray", other.Dim());
    detail::CopyBytes(detail::RouteBetween(OnGpu(), OnGpu()), this->data_, other.data_, Bytes());
  }

  void CopyToHost(T* values) const {
    detail::CopyBytes(detail::RouteBetween(OnGpu(), false), values, this->data_, Bytes());
  }
  /// Resizes `values`.
  void CopyToVec(std::vector<T>* values) const {
    values->resize(this->dim_);
    CopyToHost(values->data());
  }

  void SetZero() { detail::ZeroBytes(this->data_, Bytes(), OnGpu()); }

 protected:
  CuArrayBase() = default;
  ~CuArrayBase() = default;

  static bool OnGpu() { return detail::OnGpu(detail::Device{}); }

 private:
  size_t Bytes() const { return sizeof(T) * this->dim_; }

  void CheckDim(const char* call, size_t source) const {
    if (source == static_cast<size_t>(this->dim_)) return;
    throw Error(std::string(call) + ": the source has " + std::to_string(source) +
                " elements but must have " + std::to_string(this->dim_));
  }
};

/// Owns its elements.
template <class T>
class CuArray : public CuArrayBase<T> {
 public:
  CuArray() = default;
  explicit CuArray(MatrixIndexT dim, MatrixResizeType resize = kSetZero) { Resize(dim, resize); }
  explicit CuArray(const std::vector<T>& values) { CopyFromVec(values); }
  CuArray(const CuArray& other) : CuArrayBase<T>() { CopyFromArray(other); }
  CuArray(CuArray&& other) noexcept { Swap(&other); }
  ~CuArray() = default;

  CuArray& operator=(const CuArray& other) {
    if (this != &other) CopyFromArray(other);
    return *this;
  }
  CuArray& operator=(CuArray&& other) noexcept {
    CuArray(std::move(other)).Swap(this);
    return *this;
  }
  CuArray& operator=(const std::vector<T>& values) {
    CopyFromVec(values);
    return *this;
  }

  void Resize(MatrixIndexT dim, MatrixResizeType resize = kSetZero) {
    detail::CheckLength("Resize", dim);
    detail::CheckResizeType(resize, detail::Device{});
    if (dim != this->dim_) {
      Destroy();
      buffer_ = detail::Buffer(sizeof(T) * dim, this->OnGpu());
      this->data_ = buffer_.As<T>();
      this->dim_ = dim;
    }
    if (resize == kSetZero) this->SetZero();
  }
  void Destroy() { CuArray().Swap(this); }

  /// Unlike the base class's, these resize.
  void CopyFromVec(const std::vector<T>& values) {
    detail::CheckRange("CopyFromVec", "elements", 0, static_cast<int64>(values.size()),
                       std::numeric_limits<MatrixIndexT>::max());
    Resize(static_cast<MatrixIndexT>(values.size()), kUndefined);
    CuArrayBase<T>::CopyFromVec(values);
  }
  void CopyFromArray(const CuArrayBase<T>& other) {
    if (other.Dim() == this->dim_) return CuArrayBase<T>::CopyFromArray(other);
    CuArray copy(other.Dim(), kUndefined);  // `other` may be a view of this array.
    copy.CopyFromArray(other);
    Swap(&copy);
  }

  void Swap(CuArray* other) noexcept {
    buffer_.Swap(&other->buffer_);
    std::swap(this->data_, other->data_);
    std::swap(this->dim_, other->dim_);
  }

 private:
  detail::Buffer buffer_;
};

/// A view. It owns nothing, and copies are shallow.
template <class T>
class CuSubArray : public CuArrayBase<T> {
 public:
  CuSubArray(const T* data, MatrixIndexT dim) {
    detail::CheckLength("CuSubArray", dim);
    this->data_ = const_cast<T*>(data);
    this->dim_ = dim;
  }
  CuSubArray(const CuArrayBase<T>& array, MatrixIndexT offset, MatrixIndexT dim) {
    detail::CheckRange("CuSubArray", "elements", offset, dim, array.Dim());
    this->data_ = const_cast<T*>(array.Data()) + offset;
    this->dim_ = dim;
  }
  CuSubArray(const CuSubArray& other) : CuSubArray(other.Data(), other.Dim()) {}
  CuSubArray& operator=(const CuSubArray&) = delete;
};

}  // namespace doppio
