/// Writing and reading the fields of a component in a model's file.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "doppio/base/io-funcs.h"

namespace doppio {

namespace detail {

template <class T>
void WriteValue(std::ostream& out, bool binary, const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    WriteBasicType(out, binary, value);
  } else if constexpr (std::is_same_v<T, std::vector<int32>>) {
    WriteIntegerVector(out, binary, value);
  } else {
    value.Write(out, binary);
  }
}

}  // namespace detail

/// A field of a model is a token, then a number, a list, a vector or a matrix.
template <class T>
void WriteField(std::ostream& out, bool binary, std::string_view token, const T& value) {
  WriteToken(out, binary, token);
  detail::WriteValue(out, binary, value);
}

/// Reads tokens and fields. It can look one token ahead, for the fields that older models lack.
class DOPPIO_API FieldReader {
 public:
  FieldReader(std::istream* in, bool binary) : in_(in), binary_(binary) {}

  std::string TakeToken();
  /// Takes the next token if it is this one.
  bool Accept(std::string_view token);
  void Expect(std::string_view token);

  /// For data that have no method here. No token may have been looked at and left.
  std::istream& Stream() const { return *in_; }
  bool IsBinary() const { return binary_; }

  template <class T>
  T Value() {
    T value{};
    if constexpr (std::is_arithmetic_v<T>) {
      ReadBasicType(*in_, binary_, &value);
    } else if constexpr (std::is_same_v<T, std::vector<int32>>) {
      ReadIntegerVector(*in_, binary_, &value);
    } else {
      value.Read(*in_, binary_);
    }
    return value;
  }

  template <class T>
  T Field(std::string_view token) {
    Expect(token);
    return Value<T>();
  }

  template <class T>
  T FieldOr(std::string_view token, T fallback) {
    return Accept(token) ? Value<T>() : fallback;
  }

 private:
  std::istream* in_;
  bool binary_;
  std::string next_;  ///< read but not taken
};

}  // namespace doppio
