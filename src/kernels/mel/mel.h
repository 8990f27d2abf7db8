/// The Mel engine takes samples to features in one pass: framing, window, FFT, filterbank,
/// logarithm and cosine transform. A tile of frames runs side by side, a frame in each lane of a
/// vector or of a warp, and its spectra never leave the cache or shared memory.
#pragma once

#include "doppio/base/types.h"

namespace doppio::detail::kernels {

struct MelEngine {};

/// A complex number, or two neighbouring samples. A frame of 2n samples is transformed as n cells.
template <class Value>
struct alignas(2 * sizeof(float) > sizeof(Value) ? 2 * sizeof(float) : sizeof(Value)) Cell {
  Value re;
  Value im;
};

/// One pass of an FFT that works in place and leaves its bins out of order.
struct FftStage {
  /// Those with code of their own. Any other radix is a plain sum, through a second set of cells.
  static constexpr int32 kRadices[] = {20, 16, 10, 8, 5, 4, 3, 2};

  int32 radix;
  int32 span;      ///< between a butterfly's cells
  int32 twiddles;  ///< where its span x radix factors start, and after them the radix's own roots
};

/// The cells of the bins k and n - k, which give each other's spectrum.
struct alignas(16) MirroredBins {
  int32 low;
  int32 high;
  Cell<float> twiddle;  ///< -i exp(-i pi k / n)
};

/// Some terms of a filter.
struct alignas(16) MelTaps {
  static constexpr int32 kCount = 4;

  int32 cells[kCount];
  float weights[kCount];
};

enum class FrameEnergy : int32 { kNone, kRaw, kWindowed };

/// Where an array lies among a plan's tables.
template <class T>
struct Table {
  int32 offset;

  DOPPIO_HD const T* In(const char* tables) const {
    return reinterpret_cast<const T*>(tables + offset);
  }
};

struct MelPlan {
  static constexpr int32 kMaxStages = 10;
  /// A frame is added up in this many stretches, whatever the device.
  static constexpr int32 kStretches = 16;

  int32 length;
  int32 shift;
  bool repeat_ends;  ///< whether the mirror at each end of a signal repeats the end sample

  bool conditioned;  ///< whether the next four count
  bool remove_dc;
  float dither;
  float preemphasis;
  FrameEnergy energy;
  float energy_floor;
  int32 energy_column;

  int32 bins;  ///< half the size of the FFT
  int32 num_stages;
  FftStage stages[kMaxStages];

  int32 filters;
  int32 first_column;  ///< of the filters' results
  bool magnitudes;     ///< in place of powers
  bool logarithm;      ///< log_scale ln max(sum, floor) + log_offset
  float floor;
  float log_scale;
  float log_offset;

  bool cepstra;
  int32 dim;
  /// Whisper's ending: a row for each filter, with nothing more than 2 below the clip's peak.
  bool whisper;
  int32 cells;  ///< that a frame needs; if it is conditioned, the last 2 kStretches hold its sums

  const char* tables;
  int32 table_bytes;  ///< a multiple of 16
  /// Halved and padded with zeros; and then once more, in the order that the first stage reads it.
  Table<Cell<float>> window;
  Table<Cell<float>> twiddles;
  Table<MirroredBins> mirrored;  ///< for k from 0 to bins / 2
  Table<MelTaps> taps;           ///< the first of each filter, and then the rest of each
  Table<int32> filter_rests;     ///< where those start, and then where the last ends
  Table<float> cosines;          ///< dim x filters, for cepstra
};

/// Whisper's least value, which silence gives, and the range that it keeps below a clip's peak.
inline constexpr float kWhisperLeast = -1.5F;
inline constexpr float kWhisperRange = 2;

struct MelClip {
  const float* samples;
  float* out;
  uint64 seed;
  int64 first_number;  ///< of the first frame within its utterance, which decides its dither
  int64 length;        ///< of the signal: `size` samples, then zeros
  int32 size;
  int32 start;       ///< where the first frame begins
  int32 frames;      ///< to be transformed
  int32 all_frames;  ///< for Whisper, with the silent ones after them
  int32 stride;      ///< of `out`
  float gain;        ///< a power of two that takes the samples to the scale of the features

  DOPPIO_HD int64 StartOf(const MelPlan& plan, int32 frame) const {
    return start + int64{frame} * plan.shift;
  }

  /// Any index, mirrored as often as it takes to lie within the length.
  DOPPIO_HD int64 Mirror(const MelPlan& plan, int64 i) const {
    const int64 repeat = plan.repeat_ends ? 1 : 0;
    while (i < 0 || i >= length) i = i < 0 ? -i - repeat : 2 * length - 2 + repeat - i;
    return i;
  }
};

/// As many clips as travel among a kernel's parameters, so that a call uploads nothing.
struct MelGroup {
  static constexpr int32 kMaxClips = 32;

  MelClip clips[kMaxClips];
  int32 count;
};

/// Numbers the tiles of a group's clips.
struct MelTiles {
  DOPPIO_HD MelTiles(const MelGroup& group, int32 tile_frames) : lanes(tile_frames) {
    for (int32 c = 0; c < MelGroup::kMaxClips; ++c) {
      const int64 own = c < group.count ? CeilDiv(group.clips[c].frames, lanes) : 0;
      starts[c + 1] = starts[c] + own;
    }
  }

  DOPPIO_HD int64 Count() const { return starts[MelGroup::kMaxClips]; }

  DOPPIO_HD int32 ClipOf(int64 tile) const {
    int32 clip = 0;
    for (int32 step = MelGroup::kMaxClips / 2; step > 0; step /= 2) {
      if (starts[clip + step] <= tile) clip += step;
    }
    return clip;
  }

  int32 lanes;
  int64 starts[MelGroup::kMaxClips + 1] = {};
};

}  // namespace doppio::detail::kernels
