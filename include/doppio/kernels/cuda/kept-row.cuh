/// How a thread of MapRows comes by its share of a row, which it then keeps in registers.
#pragma once

#include "doppio/kernels/cuda/span.cuh"

namespace doppio::detail::kernels::cuda {

/// A vector stays in the cache, so it is loaded where it is used, and takes no registers meanwhile.
template <class Operand>
inline constexpr bool kIsKept = !kIsPerRow<Operand> && !kIsRepeatedRow<Operand>;

template <class... In>
inline constexpr int kKeptOperands = (0 + ... + (kIsKept<In> ? 1 : 0));

/// Packs of each operand that a thread can keep in registers.
template <int N, class... In>
inline constexpr int kKeptPacks = (kKeptOperands<In...> <= 2 ? 2 : 1) * kStreamedPacks<N>;

/// Stands in for the loaded packs of an operand that is not kept. A RepeatedRow may be asked only
/// for spots that have elements.
template <int N, class Operand>
struct Deferred {
  struct Loader {
    const Operand& operand;
    const Span& span;

    DOPPIO_DEVICE auto operator[](int k) const {
      return Load<N>(operand, span.At<N>(span.begin, k));
    }
  };
  Loader at;
};

template <int N, int kCount, class Operand>
DOPPIO_DEVICE auto LoadShare(const Operand& operand, const Span& span) {
  if constexpr (kIsKept<Operand>) {
    return span.LoadStretch<N, kCount>(operand, span.begin);
  } else {
    return Deferred<N, Operand>{{operand, span}};
  }
}

}  // namespace doppio::detail::kernels::cuda
