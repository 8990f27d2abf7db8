/// A vector holds one value of neighbouring frames, so the FFT needs no shuffles. Only the samples
/// and Kaldi's rows are transposed.
#pragma once

#include <cstring>

#include "doppio/kernels/ops/math.h"
#include "doppio/runtime/memory.h"
#include "doppio/runtime/threads.h"
#include "kernels/cpu/transpose.h"
#include "kernels/mel/steps.h"

namespace doppio::detail::kernels::cpu {
namespace {

constexpr int32 kLanes = Square<float>::kSide;

struct MelLanes {
  using Value [[gnu::vector_size(kVectorBytes)]] = float;
  using Bits [[gnu::vector_size(kVectorBytes)]] = uint32;

  const char* tables;
  Cell<Value>* cells;

  Cell<Value>& operator[](int32 n) const { return cells[n]; }
  Value& Half(int32 n, int32 half) const { return half == 0 ? cells[n].re : cells[n].im; }
  /// Where sample j of the first frame is.
  float* Sample(int32 j) const { return reinterpret_cast<float*>(cells) + j * kLanes; }

  template <class F>
  static void For(int32 count, F f) {
    for (int32 i = 0; i < count; ++i) f(i);
  }

  template <class F>
  static Bits EachLane(F f) {
    Bits bits{};
    for (int32 lane = 0; lane < kLanes; ++lane) bits[lane] = static_cast<uint32>(f(lane));
    return bits;
  }

  template <class F>
  static Value Map(Value x, F f) {
    float lanes[kLanes];
    std::memcpy(lanes, &x, sizeof(x));
#pragma omp simd
    for (int32 lane = 0; lane < kLanes; ++lane) lanes[lane] = f(lanes[lane]);
    std::memcpy(&x, lanes, sizeof(x));
    return x;
  }

  static Value Log(Value x) {
    return Map(x, [](float y) { return math::Log(y); });
  }
  static Value Sqrt(Value x) {
    return Map(x, [](float y) { return math::Sqrt(y); });
  }
  /// Of numbers below 2^31.
  static Value ToValue(Bits x) {
    using Signed [[gnu::vector_size(kVectorBytes)]] = int32;
    return __builtin_convertvector(reinterpret_cast<Signed>(x), Value);
  }
};

/// Lanes beyond the clip's end get silence.
inline void LoadFrames(MelLanes block, const MelPlan& plan, const MelClip& clip, int32 first) {
  const int64 start = clip.StartOf(plan, first);
  const bool whole = first <= clip.frames - kLanes && start >= 0;
  const int64 ahead = start + kLanes * plan.shift + plan.length;  // What the next tile adds.
  for (int32 j = 0; j < plan.length; j += kLanes) {
    if (whole && ahead + kLanes * (j + kLanes) <= clip.size && j < plan.shift) {
      for (int32 i = 0; i < kLanes * kLanes; i += 16)
        __builtin_prefetch(clip.samples + ahead + kLanes * j + i, 0, 2);
    }
    if (whole && clip.StartOf(plan, first + kLanes - 1) + j + kLanes <= clip.size) {
      Square<float>::Transpose(clip.samples + start + j, plan.shift, block.Sample(j), kLanes);
      continue;
    }
    float square[kLanes][kLanes] = {};
    for (int32 lane = 0; lane < Smaller(kLanes, clip.frames - first); ++lane) {
      const int64 at = clip.StartOf(plan, first + lane) + j;
      if (at >= 0 && at + kLanes <= clip.size) {
        std::memcpy(square[lane], clip.samples + at, sizeof(square[lane]));
      } else {
        for (int32 i = 0; i < kLanes; ++i) {
          const int64 source = clip.Mirror(plan, at + i);
          square[lane][i] = source < clip.size ? clip.samples[source] : 0;
        }
      }
    }
    Square<float>::Transpose(square[0], kLanes, block.Sample(j), kLanes);
  }
  std::memset(block.Sample(plan.length), 0, (2 * plan.bins - plan.length) * kVectorBytes);
}

inline void StoreRows(const float* columns, int32 dim, int32 frames, float* out, int64 stride) {
  for (int32 c = 0; c < dim; c += kLanes) {
    const float* from = columns + 2 * c * kLanes;
    if (frames == kLanes && c + kLanes <= dim) {
      Square<float>::Transpose(from, 2 * kLanes, out + c, stride);
      continue;
    }
    float square[kLanes][kLanes];
    Square<float>::Transpose(from, 2 * kLanes, square[0], kLanes);
    for (int32 f = 0; f < frames; ++f) {
      std::memcpy(out + f * stride + c, square[f], sizeof(float) * Smaller(dim - c, kLanes));
    }
  }
}

/// Returns Whisper's peak.
[[gnu::flatten]] inline float RunTile(MelLanes block, const MelPlan plan, const MelClip clip,
                                      int32 first) {
  using Value = MelLanes::Value;
  const int32 frames = Smaller(clip.frames - first, kLanes);
  const MelSteps<MelLanes> steps(block, plan, clip);
  LoadFrames(block, plan, clip, first);
  steps.TakeSpectra(first);
  float peak = kWhisperLeast;
  if (!plan.whisper) {
    StoreRows(block.Sample(steps.MakeColumns()), plan.dim, frames,
              clip.out + int64{first} * clip.stride, clip.stride);
    return peak;
  }
  Value peaks = Value{} + peak;
  steps.Filter([&](int32 filter, Value value) {
    peaks = Larger(peaks, value);
    float* out = clip.out + int64{filter} * clip.stride + first;
    __builtin_prefetch(out + 32, 1, 2);  // There are too many rows for the processor to follow.
    if (frames == kLanes) {
      std::memcpy(out, &value, sizeof(value));
    } else {
      std::memcpy(out, &value, sizeof(float) * frames);
    }
  });
  for (int32 lane = 0; lane < kLanes; ++lane) peak = Larger<float>(peak, peaks[lane]);
  return peak;
}

inline void ClampBands(const MelPlan& plan, const MelClip& clip, const float* peaks, int64 count) {
  float least = kWhisperLeast;
  for (int64 i = 0; i < count; ++i) least = Larger(least, peaks[i] - kWhisperRange);
  const int32 bands_each = clip.all_frames < 1 << 10 ? plan.filters : 1;
  ParallelFor(plan.filters / bands_each, [&](int64 task) {
    const float floor = least;
    for (int64 band = task * bands_each; band < (task + 1) * bands_each; ++band) {
      float* row = clip.out + band * clip.stride;
      for (int32 t = 0; t < clip.frames; ++t) row[t] = Larger(row[t], floor);
      for (int32 t = clip.frames; t < clip.all_frames; ++t) row[t] = floor;
    }
  });
}

inline void Execute(MelEngine /*engine*/, const MelPlan& plan, const MelGroup& group) {
  constexpr int64 kTilesEach = 64 / kLanes;
  const MelTiles tiles(group, kLanes);
  const Buffer peaks(sizeof(float) * tiles.Count(), MemoryKind::kHost);
  ParallelFor(CeilDiv(tiles.Count(), kTilesEach), [&](int64 task) {
    // The squares that are transposed reach beyond the last cell.
    const Buffer cells(2 * kVectorBytes * (plan.cells + kLanes), MemoryKind::kHost);
    const MelLanes block{plan.tables, static_cast<Cell<MelLanes::Value>*>(cells.As<void>())};
    const int64 end = Smaller((task + 1) * kTilesEach, tiles.Count());
    for (int64 tile = task * kTilesEach; tile < end; ++tile) {
      const int32 c = tiles.ClipOf(tile);
      peaks.As<float>()[tile] =
          RunTile(block, plan, group.clips[c], static_cast<int32>(tile - tiles.starts[c]) * kLanes);
    }
  });
  for (int32 c = 0; c < group.count && plan.whisper; ++c) {
    ClampBands(plan, group.clips[c], peaks.As<float>() + tiles.starts[c],
               tiles.starts[c + 1] - tiles.starts[c]);
  }
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
