/// The reference that element access returns for a CuMatrix or a CuVector.
#pragma once

#include "doppio/runtime/memory.h"
#include "doppio/runtime/space.h"

namespace doppio {

/// One element of a CuMatrix or CuVector. On a GPU each access is a transfer, and so is slow.
template <class Real>
class DOPPIO_API CuValue {
 public:
  CuValue(Real* data) : data_(data) {}  // NOLINT(google-explicit-constructor)
  /// Refers to the same element.
  CuValue(const CuValue& other) = default;
  ~CuValue() = default;

  operator Real() const {  // NOLINT(google-explicit-constructor)
    Real value = 0;
    detail::CopyBytes(detail::RouteBetween(detail::Device("reading an element"), detail::Host{}),
                      &value, data_, sizeof(Real));
    return value;
  }

  /// Copies the element, not the reference.
  CuValue operator=(const CuValue& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    detail::CopyBytes(detail::RouteBetween(detail::Device{}, detail::Device{}), data_, other.data_,
                      sizeof(Real));
    return *this;
  }

  /// These return the new value.
  Real operator=(Real value) {
    detail::CopyBytes(detail::RouteBetween(detail::Host{}, detail::Device{}), data_, &value,
                      sizeof(Real));
    return value;
  }
  Real operator+=(Real value) { return *this = static_cast<Real>(*this) + value; }
  Real operator-=(Real value) { return *this = static_cast<Real>(*this) - value; }

 private:
  Real* data_;
};

}  // namespace doppio
