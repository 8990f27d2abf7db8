/// A vector holds neighbouring bands, and two frames run side by side to hide the latency.
#pragma once

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "doppio/runtime/memory.h"
#include "doppio/runtime/threads.h"
#include "kernels/signal/gammatone/gammatone.h"

namespace doppio::detail::kernels::cpu {
namespace {

#if defined(__AVX512F__)
constexpr int32 kBandsAtOnce = 8;
constexpr int32 kFramesAtOnce = 2;
#elif defined(__AVX2__)
constexpr int32 kBandsAtOnce = 4;
constexpr int32 kFramesAtOnce = 1;  // There are only 16 registers.
#else
constexpr int32 kBandsAtOnce = 2;
constexpr int32 kFramesAtOnce = 1;
#endif

struct Bands {
  using Vector [[gnu::vector_size(kBandsAtOnce * sizeof(double))]] = double;
  Vector values;
};

DOPPIO_HD Bands Fma(Bands a, Bands b, Bands c) {
#if defined(__AVX512F__)
  return {_mm512_fmadd_pd(a.values, b.values, c.values)};
#elif defined(__AVX2__)
  return {_mm256_fmadd_pd(a.values, b.values, c.values)};
#else
  return {Bands::Vector{kernels::Fma(a.values[0], b.values[0], c.values[0]),
                        kernels::Fma(a.values[1], b.values[1], c.values[1])}};
#endif
}

/// A filter that rings on into digital silence reaches subnormal numbers, which are very slow on
/// x86, and too small to change a sum.
class FlushSubnormals {
#ifdef __x86_64__
 public:
  FlushSubnormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

[[gnu::flatten]] inline void FilterFrames(GammatoneJob job, int32 first) {
  const int32 steps = job.length + Cascade<Bands>::kDelay;
  const int32 frames = Smaller(job.signals.parts - first, kFramesAtOnce);
  const Buffer buffer(sizeof(double) * kFramesAtOnce * steps, MemoryKind::kHost);
  double* windowed = buffer.As<double>();
  for (int32 f = 0; f < kFramesAtOnce; ++f) {
    const Excerpt samples = job.Frame(first + Smaller(f, frames - 1)).samples;
#pragma omp simd
    for (int32 n = 0; n < steps; ++n) windowed[f * steps + n] = Windowed(job, samples, n);
  }
  [[maybe_unused]] const FlushSubnormals flush;
  for (int32 band = 0; band < job.bands; band += kBandsAtOnce) {
    const int32 bands = Smaller(job.bands - band, kBandsAtOnce);
    Cascade<Bands>::Coefficients filter{};
    for (int32 b = 0; b < bands; ++b) {
      const GammatoneFilter& one = job.filters[band + b];
      for (int32 k = 0; k < 2; ++k) filter.feedback[k].values[b] = one.feedback[k];
      for (int32 k = 0; k < kGammatoneSections; ++k) filter.zeros[k].values[b] = one.zeros[k];
    }
    Cascade<Bands> cascades[kFramesAtOnce];
#pragma GCC unroll 2
    for (int32 n = 0; n < steps; ++n) {
      DOPPIO_UNROLL
      for (int32 f = 0; f < kFramesAtOnce; ++f) {
        cascades[f].Step(filter, {windowed[f * steps + n] - Bands::Vector{}});
      }
    }
    Bands energies[kFramesAtOnce];
    DOPPIO_UNROLL
    for (int32 f = 0; f < kFramesAtOnce; ++f) energies[f] = cascades[f].Energy();
    for (int32 f = 0; f < frames; ++f) {
      const View<double> out = job.Frame(first + f).out;
      for (int32 b = 0; b < bands; ++b) {
        *out.Row(band + b) = RootMeanSquare(job, band + b, energies[f].values[b]);
      }
    }
  }
}

inline void Execute(GammatoneEngine /*engine*/, const GammatoneJob& job) {
  ParallelFor(CeilDiv(job.signals.parts, kFramesAtOnce),
              [&](int64 task) { FilterFrames(job, static_cast<int32>(task * kFramesAtOnce)); });
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
