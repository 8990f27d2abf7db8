/// The kernel that makes a minibatch of speech from stored filterbank features: it changes each
/// utterance's speed, voice, channel and noise, normalises it, and masks it as in SpecAugment.
#pragma once

#include "doppio/base/random.h"
#include "doppio/kernels/ops/math.h"
#include "doppio/kernels/view.h"

namespace doppio::detail::kernels {

/// Log energies on the device, with no gaps between the rows. With no rows it is digital silence.
struct LogEnergies {
  const float* rows = nullptr;
  int32 frames = 0;
  float gain = 0;  ///< is added to each
};

/// One sequence of a minibatch. The defaults change nothing.
struct Clip {
  static constexpr int32 kBandMasks = 2;

  LogEnergies own;
  LogEnergies before;  ///< what is heard beyond its ends
  LogEnergies after;
  int32 last_time = INT32_MIN;  ///< of input that an output needs; later rows are zeros

  // The time t reads the frame start + speed t + sway sin(phase + t / kSwayFrames).
  float start = 0;
  float speed = 1;
  float sway = 0;
  float phase = 0;

  // With u from 0 at the lowest band to 1 at the highest, a band reads that at u (stretch + bend
  // (1 - u)), and its log energy rises by gain + tilt cos(pi u) + ripple cos(2 pi u).
  float stretch = 1;
  float bend = 0;
  float gain = 0;
  float tilt = 0;
  float ripple = 0;
  float noise = -100;  ///< the log energy of added noise is this, plus noise_tilt (2 u - 1)
  float noise_tilt = 0;
  float cutoff = 2;  ///< above this u there is silence, as on a telephone

  float mask_starts[kBandMasks] = {};  ///< in u
  float mask_ends[kBandMasks] = {};
  int32 mask_period = 1;   ///< there is one masked run in each so many frames,
  int32 longest_mask = 0;  ///< of up to this length
  uint64 seed = 0;
};

/// For ForEach over the net's input, in which the clips take turns.
struct MixClips {
  static constexpr float kSwayFrames = 12;

  const Clip* clips;
  int32 count;
  const int32* times;  ///< of each turn
  float floor;
  View<float> normalization;  ///< each band's mean, and then its inverse deviation
  View<float> out;

  DOPPIO_HD void operator()(int32 r, int32 c) const {
    const Clip& clip = clips[r % count];
    const int32 time = times[r / count];
    const float u = static_cast<float>(c) / static_cast<float>(out.shape.cols - 1);
    if (time > clip.last_time || IsMasked(clip, time, u)) {
      out.Row(r)[c] = 0;
      return;
    }
    const float energy = u > clip.cutoff ? floor : Larger(Heard(clip, time, c, u), floor);
    out.Row(r)[c] = (energy - normalization.Row(0)[c]) * normalization.Row(1)[c];
  }

 private:
  static DOPPIO_HD bool IsMasked(const Clip& clip, int32 time, float u) {
    for (int32 i = 0; i < Clip::kBandMasks; ++i) {
      if (u >= clip.mask_starts[i] && u < clip.mask_ends[i]) return true;
    }
    if (clip.longest_mask == 0) return false;
    const uint32 shifted = (clip.seed & 0xFFFF) + (1U << 20) + time;  // It is positive.
    const RandomBits bits = RandomStream{clip.seed, 0}.At(shifted / clip.mask_period);
    const uint32 length = static_cast<uint32>(bits.low) % (clip.longest_mask + 1);
    const uint32 first = static_cast<uint32>(bits.high) % (clip.mask_period - length + 1);
    return shifted % clip.mask_period - first < length;
  }

  DOPPIO_HD float Heard(const Clip& clip, int32 time, int32 c, float u) const {
    const auto t = static_cast<float>(time);
    const float sway = clip.sway * math::Cos(clip.phase + t / kSwayFrames);
    auto frame = static_cast<int32>(floorf(clip.start + clip.speed * t + sway + 0.5F));
    const LogEnergies& from = frame < 0                 ? clip.before
                              : frame < clip.own.frames ? clip.own
                                                        : clip.after;
    if (from.rows == nullptr) return floor;
    frame += frame < 0 ? from.frames : frame < clip.own.frames ? 0 : -clip.own.frames;
    const int32 bands = out.shape.cols;
    const float* row = from.rows + int64{Larger(0, Smaller(frame, from.frames - 1))} * bands;

    const float at = static_cast<float>(c) * (clip.stretch + clip.bend * (1 - u));
    const int32 below = Smaller(static_cast<int32>(at), bands - 2);
    const float share = Smaller(at - static_cast<float>(below), 1.0F);
    const float cosine = math::Cos(static_cast<float>(M_PI) * u);
    const float energy = row[below] + share * (row[below + 1] - row[below]) + from.gain +
                         clip.gain + clip.tilt * cosine + clip.ripple * (2 * cosine * cosine - 1);
    const float level = clip.noise + clip.noise_tilt * (2 * u - 1);
    if (level < energy - 10) return energy;
    // A band of noise has the energy of a few squared normal numbers, whose logarithm varies so.
    const RandomBits bits = RandomStream{clip.seed, 1}.At(static_cast<uint64>(time) * bands + c);
    const auto spread = static_cast<float>(static_cast<int32>(bits.low & 0xFFFF) -
                                           static_cast<int32>(bits.high & 0xFFFF));
    const float noise = level + spread * (2.0F / 65536);
    return Larger(energy, noise) + math::Log1p(math::Exp(-math::Abs(energy - noise)));
  }
};

}  // namespace doppio::detail::kernels
