/// Instructions that the CPU and the GPU spell differently.
#pragma once

#include "doppio/base/types.h"

namespace doppio::detail::kernels {

DOPPIO_HD int32 CountOnes(uint64 bits) {
#ifdef __CUDA_ARCH__
  return __popcll(bits);
#else
  return __builtin_popcountll(bits);
#endif
}

/// The index of the lowest set bit, of which there must be one.
DOPPIO_HD int32 LowestOne(uint64 bits) {
#ifdef __CUDA_ARCH__
  return __ffsll(bits) - 1;
#else
  return __builtin_ctzll(bits);
#endif
}

/// Returns the sum.
DOPPIO_HD int64 AddAtomically(int64* counter, int64 step) {
#ifdef __CUDA_ARCH__
  using Word = unsigned long long;
  return static_cast<int64>(atomicAdd(reinterpret_cast<Word*>(counter), Word(step))) + step;
#else
  return __atomic_add_fetch(counter, step, __ATOMIC_RELAXED);
#endif
}

/// On the CPU one thread owns each row, so only the GPU needs an atomic.
DOPPIO_HD void LowerForRow(int32* least, int32 value) {
#ifdef __CUDA_ARCH__
  atomicMin(least, value);
#else
  *least = Smaller(*least, value);
#endif
}

DOPPIO_HD void Prefetch([[maybe_unused]] const void* address) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(address);
#endif
}

}  // namespace doppio::detail::kernels
