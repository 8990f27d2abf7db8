/// Transposing a square in the widest vectors of the instruction set that this is compiled for.
#pragma once

#include <cstring>
#include <utility>

#include "doppio/base/types.h"

namespace doppio::detail::kernels::cpu {
namespace {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

template <class T>
class Square {
 public:
  static constexpr int kSide = kVectorBytes / sizeof(T);

  /// to[i * to_stride + j] = from[j * from_stride + i]
  static void Transpose(const T* from, int64 from_stride, T* to, int64 to_stride) {
    Vector rows[kSide];
    DOPPIO_UNROLL
    for (int j = 0; j < kSide; ++j) std::memcpy(&rows[j], from + j * from_stride, sizeof(Vector));
    Exchange<kSide / 2>(rows, std::make_integer_sequence<int, kSide>{});
    DOPPIO_UNROLL
    for (int i = 0; i < kSide; ++i) std::memcpy(to + i * to_stride, &rows[i], sizeof(Vector));
  }

 private:
  using Vector [[gnu::vector_size(kVectorBytes)]] = T;

  /// Swaps the blocks of that side across the diagonals of those twice as large, and goes on with
  /// smaller ones.
  template <int kBlock, int... kLanes>
  static DOPPIO_HD void Exchange(Vector* rows, std::integer_sequence<int, kLanes...> lanes) {
    DOPPIO_UNROLL
    for (int i = 0; i < kSide; ++i) {
      if ((i & kBlock) != 0) continue;
      const Vector a = rows[i];
      const Vector b = rows[i + kBlock];
      rows[i] = __builtin_shufflevector(
          a, b, ((kLanes & kBlock) != 0 ? kLanes - kBlock + kSide : kLanes)...);
      rows[i + kBlock] = __builtin_shufflevector(
          a, b, ((kLanes & kBlock) != 0 ? kLanes + kSide : kLanes + kBlock)...);
    }
    if constexpr (kBlock > 1) Exchange<kBlock / 2>(rows, lanes);
  }
};

}  // namespace
}  // namespace doppio::detail::kernels::cpu
