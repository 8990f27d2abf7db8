/// Running an inner loop in the widest vectors that the processor has. The library compiles its
/// engines once for each instruction set; a user's file is compiled once, so there each loop is.
#pragma once

#include "doppio/runtime/isa.h"

namespace doppio::detail::kernels::cpu {
namespace {

template <class Loop>
[[gnu::flatten]] auto AsCompiled(Loop loop) {
  return loop();
}

#if defined(__x86_64__) && !defined(DOPPIO_TARGET_ISA)

// These match what BestIsa asks of the processor.
template <class Loop>
[[gnu::flatten, gnu::target("avx2,fma")]] auto WithAvx2(Loop loop) {
  return loop();
}
template <class Loop>
[[gnu::flatten, gnu::target("avx512f,avx512dq,avx512bw,avx512vl,fma")]] auto WithAvx512(Loop loop) {
  return loop();
}

/// Returns loop(). That holds copies, which its own stores then cannot change.
template <class Loop>
auto Vectorised(const Loop& loop) {
  static const Isa kIsa = ActiveIsa();
  if (kIsa == Isa::kAvx512) return WithAvx512(loop);
  return kIsa == Isa::kAvx2 ? WithAvx2(loop) : AsCompiled(loop);
}

#else

template <class Loop>
auto Vectorised(const Loop& loop) {
  return AsCompiled(loop);
}

#endif

}  // namespace
}  // namespace doppio::detail::kernels::cpu
