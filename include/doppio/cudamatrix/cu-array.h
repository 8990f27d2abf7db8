/// Arrays of any plain-data type, on the device: mostly index lists.
#pragma once

#include <algorithm>
#include <ostream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "doppio/base/io-funcs.h"
#include "doppio/matrix/matrix-common.h"
#include "doppio/runtime/memory.h"

namespace doppio {
namespace detail {

DOPPIO_API void SetIntegers(List<int32, Device>* list, int32 value);
DOPPIO_API void AddToIntegers(List<int32, Device>* list, int32 value);
DOPPIO_API void NumberIntegers(List<int32, Device>* list, int32 base);
/// Copies within the device. The two ranges may overlap.
DOPPIO_API void MoveBytes(void* to, const void* from, size_t bytes);
template <class T>
DOPPIO_API T ExtremeNumber(const List<T, Device>& list, bool largest);

}  // namespace detail

template <class T>
class DOPPIO_API CuArrayBase : public detail::List<T, detail::Device> {
 public:
  CuArrayBase(const CuArrayBase&) = delete;
  CuArrayBase& operator=(const CuArrayBase&) = delete;

  /// The sizes must match.
  void CopyFromVec(const std::vector<T>& values) {
    CheckDim("CopyFromVec", values.size());
    detail::CopyBytes(detail::RouteBetween(detail::Host{}, detail::Device{}), this->Data(),
                      values.data(), Bytes());
  }
  void CopyFromArray(const CuArrayBase& other) {
    CheckDim("CopyFromArray", other.Dim());
    detail::MoveBytes(this->Data(), other.Data(), Bytes());
  }

  void CopyToHost(T* values) const {
    detail::CopyBytes(detail::RouteBetween(detail::Device{}, detail::Host{}), values, this->data_,
                      Bytes());
  }
  /// Resizes `values`.
  void CopyToVec(std::vector<T>* values) const {
    detail::CheckMayWait(detail::Device{});
    values->resize(this->dim_);
    CopyToHost(values->data());
  }

  void SetZero() { detail::ZeroBytes(this->Data(), Bytes(), detail::Device{}); }

  /// These throw unless T is int32. Sequence writes base + i.
  void Set(const T& value) { Apply("Set", detail::SetIntegers, value); }
  void Add(const T& value) { Apply("Add", detail::AddToIntegers, value); }
  void Sequence(T base) { Apply("Sequence", detail::NumberIntegers, base); }

  /// These throw on an empty array. Unless T is int32, float or double, the library has no kernel
  /// for it, and the host compares a copy with T's own <.
  T Min() const { return Extreme("Min", /*largest=*/false); }
  T Max() const { return Extreme("Max", /*largest=*/true); }

 protected:
  CuArrayBase() = default;
  ~CuArrayBase() = default;

 private:
  size_t Bytes() const { return sizeof(T) * this->dim_; }

  template <class Function>
  void Apply(const char* call, [[maybe_unused]] Function function,
             [[maybe_unused]] const T& value) {
    if constexpr (std::is_same_v<T, int32>) return function(this, value);
    throw Error(std::string(call) + ": only an array of int32 has this call");
  }

  T Extreme(const char* call, bool largest) const {
    detail::CheckMayWait(detail::Device(call));
    if (this->dim_ == 0) throw Error(std::string(call) + ": the array is empty");
    if constexpr (std::is_same_v<T, int32> || std::is_same_v<T, float> ||
                  std::is_same_v<T, double>) {
      return detail::ExtremeNumber(*this, largest);
    } else {
      std::vector<T> values;
      CopyToVec(&values);
      const auto [least, most] = std::minmax_element(values.begin(), values.end());
      return largest ? *most : *least;
    }
  }

  void CheckDim(const char* call, size_t source) const {
    if (source == static_cast<size_t>(this->dim_)) return;
    throw Error(std::string(call) + ": the source has " + std::to_string(source) +
                " elements but must have " + std::to_string(this->dim_));
  }
};

/// Owns its elements.
template <class T>
class DOPPIO_API CuArray : public CuArrayBase<T> {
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
      buffer_ = detail::Buffer(sizeof(T) * dim, detail::Device{});
      this->data_ = buffer_.As<T>();
      this->dim_ = dim;
    }
    if (resize == kSetZero) this->SetZero();
  }
  void Destroy() { CuArray().Swap(this); }

  /// Unlike the base class's, these resize.
  void CopyFromVec(const std::vector<T>& values) {
    Resize(detail::LengthOf("CopyFromVec", values.size()), kUndefined);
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

  /// In Kaldi's binary or text form, for an integer T.
  void Write(std::ostream& out, bool binary) const {
    std::vector<T> values;
    this->CopyToVec(&values);
    WriteIntegerVector(out, binary, values);
  }
  void Read(std::istream& in, bool binary) {
    std::vector<T> values;
    ReadIntegerVector(in, binary, &values);
    CopyFromVec(values);
  }

 private:
  detail::Buffer buffer_;
};

/// A view. It owns nothing, and copies are shallow.
template <class T>
class DOPPIO_API CuSubArray : public CuArrayBase<T> {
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

template <class T>
std::ostream& operator<<(std::ostream& out, const CuArrayBase<T>& array) {
  std::vector<T> values;
  array.CopyToVec(&values);
  out << '[';
  for (const T& value : values) out << ' ' << value;
  return out << " ]\n";
}

}  // namespace doppio
