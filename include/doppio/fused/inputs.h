/// The inputs of a fused call, and how each becomes an operand of the engines.
#pragma once

#include <initializer_list>

#include "doppio/cudamatrix/cu-scalar.h"
#include "doppio/kernels/operands.h"

namespace doppio::detail::fused {

enum class Kind { kUnknown, kMatrix, kTransposed, kVector, kRowVector, kColVector, kScalar };

template <Kind kOwnKind, class Real = float, class OwnSpace = void>
struct Input {
  static constexpr Kind kKind = kOwnKind;
  using Value = Real;
  using Space = OwnSpace;

  View<Real> view;  ///< as it is stored; a vector is one row
};

template <class Real, class Space>
Input<Kind::kMatrix, Real, Space> AsInput(const MatrixOps<Real, Space>* a) {
  return {a->View()};
}
template <class Real, class Space>
Input<Kind::kVector, Real, Space> AsInput(const VectorOps<Real, Space>* v) {
  return {v->View()};
}
template <class Real>
Input<Kind::kScalar, Real, Device> AsInput(const CuScalar<Real>* s) {
  return {s->View()};
}
template <Kind kKind, class Real, class Space>
Input<kKind, Real, Space> AsInput(const Input<kKind, Real, Space>* in) {
  return *in;
}
inline Input<Kind::kUnknown> AsInput(const void* /*other*/) { return {}; }

/// nvcc 12.4 would mistake a plain alias of this decltype for one of the standard library's.
template <class Argument>
struct InputFor {
  using Type = decltype(AsInput(std::declval<const Argument*>()));
};
template <class Argument>
using InputOf = typename InputFor<Argument>::Type;

template <class Argument, Kind... kKinds>
inline constexpr bool kIsOfKind = ((InputOf<Argument>::kKind == kKinds) || ...);

/// The operand for work of that shape. With kFlipped the work is the transpose of the call's.
template <bool kFlipped = false, Kind kKind, class Real, class Space>
auto OperandOf(const Input<kKind, Real, Space>& in, Shape work) {
  if constexpr (kKind == Kind::kScalar) {
    return PerRow<Real>{in.view.data, 0};
  } else if constexpr (kKind == (kFlipped ? Kind::kRowVector : Kind::kColVector)) {
    return PerRow<Real>{in.view.data};
  } else if constexpr (kKind == (kFlipped ? Kind::kColVector : Kind::kRowVector)) {
    return RepeatedRow<Real>{PerCol(in.view, work.rows)};
  } else if constexpr (kKind == (kFlipped ? Kind::kMatrix : Kind::kTransposed)) {
    return Transposed<Real>{in.view};
  } else {
    return in.view;
  }
}

/// What the checks need of an input.
struct Stored {
  Kind kind;
  Shape shape;
};

/// Throws unless every input suits work of that shape.
DOPPIO_API void CheckInputs(const char* call, Shape work, std::initializer_list<Stored> inputs);

/// The shape of the first input that is a matrix or a plain vector. Throws unless all suit that.
DOPPIO_API Shape SharedShape(const char* call, std::initializer_list<Stored> inputs);

/// Throws unless the result of a reduction has as many elements as the inputs have `lines`.
DOPPIO_API void CheckResultDim(const char* call, int32 dim, int32 wanted, const char* lines);

[[noreturn]] DOPPIO_API void FailWithoutNvcc(const char* call);

}  // namespace doppio::detail::fused
