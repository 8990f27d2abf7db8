/// The loop behind readers.h's Transpose. It needs no functor, so users' files share the library's.
#pragma once

#include "doppio/kernels/cpu/readers.h"
#include "kernels/cpu/transpose.h"
#include "kernels/engines.h"

namespace doppio::detail::kernels::cpu {

struct TransposeEngine {};

namespace {

template <class T>
void Execute(TransposeEngine /*engine*/, const View<T>& source, T* band) {
  constexpr int32 kSide = Square<T>::kSide, kRows = Band<T>::kRows, kPitch = Band<T>::kPitch;
  const auto [count, rows] = source.shape;
  int32 j = 0;
  for (; rows == kRows && j + kSide <= count; j += kSide) {
    for (int32 i = 0; i < kRows; i += kSide) {
      Square<T>::Transpose(source.Row(j) + i, source.stride, band + i * kPitch + j, kPitch);
    }
    for (int32 i = 0; i < kSide; ++i) {
      __builtin_prefetch(source.Row(j + i) + kRows, /*write=*/0, /*to L2*/ 2);
    }
  }
  for (; j < count; ++j) {
    for (int32 i = 0; i < rows; ++i) band[i * kPitch + j] = source.Row(j)[i];
  }
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
