/// Integer types, BaseFloat, and small helpers that compile for the CPU and the GPU.
#pragma once

#include <cstdint>

#include "doppio/base/export.h"

/// Marks a function that is always inlined, so the linker never has to choose among copies built
/// for different instruction sets.
#define DOPPIO_INLINE inline __attribute__((always_inline))

/// Marks such a function that is compiled for the CPU and the GPU.
#ifdef __CUDACC__
#define DOPPIO_HD __host__ __device__ __forceinline__
#define DOPPIO_UNROLL
#else
#define DOPPIO_HD DOPPIO_INLINE
/// Before a short loop of a functor, so that the loop around the functor can be vectorised.
#define DOPPIO_UNROLL _Pragma("GCC unroll 16")
#endif

namespace doppio {

using int8 = std::int8_t;
using int16 = std::int16_t;
using int32 = std::int32_t;
using int64 = std::int64_t;
using uint8 = std::uint8_t;
using uint16 = std::uint16_t;
using uint32 = std::uint32_t;
using uint64 = std::uint64_t;

/// A program's own choice. Nothing that the library has compiled depends on it.
#if defined(KALDI_DOUBLEPRECISION) && KALDI_DOUBLEPRECISION != 0
using BaseFloat = double;
#else
using BaseFloat = float;
#endif

namespace detail {

template <class T>
struct DOPPIO_API Same {
  using Type = T;
};

/// T, for an argument that takes no part in deducing it: a float call then accepts 0.5, or NULL.
template <class T>
using Given = typename Same<T>::Type;

/// a / b, rounded up.
DOPPIO_HD constexpr int64 CeilDiv(int64 a, int64 b) { return (a + b - 1) / b; }

/// The least multiple of b that is a or more.
DOPPIO_HD constexpr int64 RoundUp(int64 a, int64 b) { return CeilDiv(a, b) * b; }

/// std::min and std::max, for code that also runs on the GPU. Both give a if either is NaN.
template <class T>
DOPPIO_HD constexpr T Smaller(T a, T b) {
  return b < a ? b : a;
}
template <class T>
DOPPIO_HD constexpr T Larger(T a, T b) {
  return b > a ? b : a;
}

}  // namespace detail
}  // namespace doppio
