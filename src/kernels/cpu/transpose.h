/// Transposing a square, and parting pairs, in the widest vectors of the instruction set that this
/// is compiled for.
#pragma once

#include <cstring>
#include <utility>

#ifdef __AVX2__
#include <immintrin.h>
#endif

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
    for (int j = 0; j < kSide; ++j) {
      if constexpr (kVectorBytes == 32) {  // The loads exchange the largest blocks.
        const T* upper = from + j % kHalf * from_stride + j / kHalf * kHalf;
        rows[j] = LoadHalves(upper, upper + kHalf * from_stride);
      } else {
        std::memcpy(&rows[j], from + j * from_stride, sizeof(Vector));
      }
    }
    DOPPIO_UNROLL
    for (int j = 0; j < kSide; j += kQuad) TransposeQuads(rows + j, Lanes{});
    DOPPIO_UNROLL
    for (int i = 0; i < kSide; ++i) std::memcpy(to + i * to_stride, &rows[i], sizeof(Vector));
  }

  /// Parts 2 kSide values into those at even places and those at odd ones.
  static DOPPIO_HD void Unzip(const T* from, T* even, T* odd) {
    Vector a, b;
    if constexpr (kVectorBytes == 32) {
      a = LoadHalves(from, from + kSide);
      b = LoadHalves(from + kHalf, from + kSide + kHalf);
    } else {
      std::memcpy(&a, from, sizeof(a));
      std::memcpy(&b, from + kSide, sizeof(b));
    }
    const Vector parts[] = {EverySecond<0>(a, b, Lanes{}), EverySecond<1>(a, b, Lanes{})};
    std::memcpy(even, &parts[0], sizeof(Vector));
    std::memcpy(odd, &parts[1], sizeof(Vector));
  }

 private:
  using Vector [[gnu::vector_size(kVectorBytes)]] = T;
  using Lanes = std::make_integer_sequence<int, kSide>;
  static constexpr int kHalf = kSide / 2;
  /// Before AVX-512, a shuffle is quick only if it stays within each 16 bytes, or *quad*.
  static constexpr int kQuad = kVectorBytes == 64 ? kSide : 16 / sizeof(T);

  static DOPPIO_HD Vector LoadHalves([[maybe_unused]] const T* low,
                                     [[maybe_unused]] const T* high) {
#if defined(__AVX2__) && !defined(__AVX512F__)
    return Vector(_mm256_loadu2_m128(reinterpret_cast<const float*>(high),
                                     reinterpret_cast<const float*>(low)));
#else
    return {};
#endif
  }

  /// In each quad: every second value of a's, from kFirst on, and then of b's.
  template <int kFirst, int... kLanes>
  static DOPPIO_HD Vector EverySecond(Vector a, Vector b,
                                      std::integer_sequence<int, kLanes...> /*lanes*/) {
    return __builtin_shufflevector(a, b,
                                   (kLanes / kQuad * kQuad + 2 * kLanes % kQuad + kFirst +
                                    2 * (kLanes % kQuad) / kQuad * kSide)...);
  }

  /// Transposes the squares that the quads of kQuad rows make.
  static DOPPIO_HD void TransposeQuads(Vector* rows, Lanes lanes) {
    DOPPIO_UNROLL
    for (int step = 1; step < kQuad; step *= 2) {
      Vector parted[kQuad];
      DOPPIO_UNROLL
      for (int i = 0; i < kQuad / 2; ++i) {
        parted[i] = EverySecond<0>(rows[2 * i], rows[2 * i + 1], lanes);
        parted[i + kQuad / 2] = EverySecond<1>(rows[2 * i], rows[2 * i + 1], lanes);
      }
      DOPPIO_UNROLL
      for (int i = 0; i < kQuad; ++i) rows[i] = parted[i];
    }
  }
};

}  // namespace
}  // namespace doppio::detail::kernels::cpu
