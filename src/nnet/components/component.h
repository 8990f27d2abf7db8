/// The interface of a net's layers, and the helpers with which they check and store their fields.
#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "doppio/base/io-funcs.h"
#include "doppio/cudamatrix/cu-matrix.h"

namespace doppio::detail {

class ConfigLine;

/// Limits on what a config or a model may ask for, checked before anything is allocated.
inline constexpr int64 kMaxDim = int64{1} << 20;
inline constexpr int64 kMaxWeights = int64{1} << 28;
inline constexpr int64 kMaxContext = 1000;
inline constexpr int64 kMaxComponents = 1000;

/// Returns `value`, or throws unless it is from `least` to `most`.
int32 CheckedInt(std::string_view name, int64 value, int64 least = 1, int64 most = kMaxDim);

/// Throws if there are too many of either for one net. A vector must hold all its parameters.
void CheckNetSize(int64 components, int64 parameters);

/// Returns `value`, or throws unless it is finite and not negative.
float CheckedAmount(std::string_view name, float value);

/// The width of an affine component's input with a column of ones after it, and then zeros up to a
/// multiple of 16 bytes, which the fastest products need.
constexpr int32 ExtendedDim(int32 dim) { return static_cast<int32>(RoundUp(dim + 1, 4)); }

/// For a component that looks at other frames: which input rows go into each output row.
struct RowMap {
  CuArray<int32> by_row;     ///< [output row][offset]
  CuArray<int32> by_offset;  ///< [offset][output row]
};

/// A component's data for one minibatch, a row for each frame.
struct Activations {
  const RowMap& rows;
  const CuMatrixBase<float>& in;  ///< extended, for an affine component
  CuMatrixBase<float>& out;
};

/// One layer of a net. Each type also has a name, kType, and constructors from a ConfigLine and
/// from a FieldReader, which reads what WriteFields writes.
class DOPPIO_INTERNAL Component {
 public:
  Component() = default;
  Component(const Component&) = delete;
  Component& operator=(const Component&) = delete;
  virtual ~Component() = default;

  virtual std::string_view Type() const = 0;
  virtual int32 InputDim() const = 0;
  virtual int32 OutputDim() const = 0;

  /// The time offsets that it reads through the RowMap; empty if it works row by row.
  virtual std::vector<int32> Context() const { return {}; }

  virtual void Propagate(const Activations& data) const = 0;

  /// Takes the derivative of the objective from the output to the input.
  virtual void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                        CuMatrixBase<float>* in_deriv) const = 0;

  /// What follows the type in Kaldi's summary of a net.
  virtual std::string Info() const;

  /// All that stands between <Type> and </Type> in a model.
  virtual void WriteFields(std::ostream& out, bool binary) const = 0;
};

/// The component, if it is of that class.
template <class Class>
Class* As(const std::unique_ptr<Component>& component) {
  return dynamic_cast<Class*>(component.get());
}

/// A field of a model is a token, then a number, a list, a vector or a matrix.
template <class T>
void WriteField(std::ostream& out, bool binary, std::string_view token, const T& value) {
  WriteToken(out, binary, token);
  if constexpr (std::is_arithmetic_v<T>) {
    WriteBasicType(out, binary, value);
  } else if constexpr (std::is_same_v<T, std::vector<int32>>) {
    WriteIntegerVector(out, binary, value);
  } else {
    value.Write(out, binary);
  }
}

/// Reads tokens and fields. It can look one token ahead, for the fields that older models lack.
class FieldReader {
 public:
  FieldReader(std::istream* in, bool binary) : in_(in), binary_(binary) {}

  std::string TakeToken();
  /// Takes the next token if it is this one.
  bool Accept(std::string_view token);
  void Expect(std::string_view token);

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

}  // namespace doppio::detail
