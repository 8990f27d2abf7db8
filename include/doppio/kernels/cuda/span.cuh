/// How the threads along blockDim.x share a span of one row.
#pragma once

#include "doppio/kernels/cuda/packs.cuh"

namespace doppio::detail::kernels::cuda {

/// Packs of each operand that a thread has in flight when it streams a span.
template <int N>
inline constexpr int kStreamedPacks = N == 1 ? 8 : 4;

/// The columns from `begin` to before `end`. A row group with an empty one still takes part in
/// shuffles.
struct Span {
  int32 row;
  uint32 begin;
  uint32 end;

  /// This thread's k-th spot in the stretch that starts at column `first`. Beyond the span its
  /// column is not one to load from.
  template <int N>
  DOPPIO_DEVICE Spot At(uint32 first, int k) const {
    const uint32 col = first + (k * blockDim.x + threadIdx.x) * N;
    return {row, static_cast<int32>(col), static_cast<int32>(end - col)};
  }

  template <int N, int kCount, class Operand>
  DOPPIO_DEVICE auto LoadStretch(const Operand& operand, uint32 first) const {
    Array<Pack<typename Operand::Value, N>, kCount> packs;
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      // Loading column 0 in vain costs less than a condition, which would spread the loads out.
      const Spot spot = At<N>(first, k);
      packs.at[k] = Load<N>(operand, Spot{row, spot.valid > 0 ? spot.col : 0, spot.valid});
    }
    return packs;
  }

  /// Calls visit(spot, packs...) for the spots of a stretch that has been loaded. With kInStep the
  /// whole warp must call it, and takes the same branches, which lets it share constants in place
  /// of a register each; so it visits some spots that have no elements.
  template <int N, int kCount, bool kInStep, class Visit, class... Loaded>
  DOPPIO_DEVICE void VisitStretch(uint32 first, Visit visit, Loaded&&... loaded) const {
    const auto holds = [](bool condition) {
      return kInStep ? __all_sync(kAllLanes, condition) != 0 : condition;
    };
    if (holds(At<N>(first, kCount - 1).valid >= N)) {
#pragma unroll
      for (int k = 0; k < kCount; ++k) visit(Spot{row, At<N>(first, k).col, N}, loaded.at[k]...);
      return;
    }
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      const Spot spot = At<N>(first, k);
      if (holds(spot.valid <= 0)) break;
      visit(spot, loaded.at[k]...);
    }
  }

  /// Calls visit(spot, packs...) for this thread's spots, loading as it goes.
  template <int N, class Visit, class... In>
  DOPPIO_DEVICE void Stream(Visit visit, const In&... in) const {
    constexpr int kCount = kStreamedPacks<N>;
    for (uint32 first = begin; first < end; first += kCount * blockDim.x * N) {
      VisitStretch<N, kCount, false>(first, visit, LoadStretch<N, kCount>(in, first)...);
    }
  }

  /// Has the L2 cache fetch the same columns some rows down, from Hopper on. That keeps
  /// the memory busy while blocks compute or wait at barriers.
  template <class Operand>
  DOPPIO_DEVICE void FetchAhead([[maybe_unused]] const Operand& operand,
                                [[maybe_unused]] int32 down) const {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    if constexpr (std::is_same_v<Operand, View<typename Operand::Value>>) {
      if (threadIdx.x != 0 || down == 0 || down >= operand.shape.rows - row) return;
      const auto* data = operand.Row(row + down);
      const uint64 from = (reinterpret_cast<uint64>(data + begin) + 15) / 16 * 16;
      const uint64 to = reinterpret_cast<uint64>(data + end) / 16 * 16;
      if (from >= to) return;
      asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from),
                   "r"(static_cast<uint32>(to - from)));
    }
#endif
  }
};

/// The index-th of the spans of that length into which a row is cut.
DOPPIO_DEVICE Span SpanOfRow(int32 row, int32 cols, uint32 index, uint32 length) {
  const uint32 begin = Smaller<uint32>(index * length, cols);
  return {row, begin, Smaller<uint32>(begin + length, cols)};
}

}  // namespace doppio::detail::kernels::cuda
