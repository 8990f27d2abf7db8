#include "nnet/ctc/augmentation.h"

#include <algorithm>
#include <cmath>

#include "kernels/ops/random.h"
#include "nnet/data/speech.h"

namespace doppio::detail {
namespace {

constexpr float kSpeedRange = 0.15F;  // of its logarithm
// In frames.
constexpr float kLongestMargin = 60;
constexpr int32 kMaskPeriod = 60;
constexpr float kLongestMask = 14;

class Draws {
 public:
  Draws(RandomStream stream, float strength) : stream_(stream), strength_(strength) {}

  uint64 Bits() { return stream_.At(position_++).low; }
  float Between(float low, float high) {
    return low + (high - low) * ops::ToUnitInterval<float>(Bits());
  }
  // These two grow with the strength.
  float Within(float range) { return strength_ * Between(-range, range); }
  bool Chance(float probability) { return Between(0, 1) < strength_ * probability; }

 private:
  RandomStream stream_;
  float strength_;
  uint64 position_ = 0;
};

}  // namespace

int32 Augmentation::OutputsAt(float frames, float speed) const {
  return static_cast<int32>(std::ceil(frames / speed / static_cast<float>(stride_)));
}

int32 Augmentation::LeastOutputs(int32 frames) const {
  return OutputsAt(static_cast<float>(frames), std::exp(strength_ * kSpeedRange));
}

int32 Augmentation::MostOutputs(int32 frames) const {
  return OutputsAt(static_cast<float>(frames) + (strength_ > 0 ? 2 * kLongestMargin : 0),
                   std::exp(-strength_ * kSpeedRange));
}

Timing Augmentation::DrawTiming(int32 frames, int32 needed, RandomStream stream) const {
  Draws draws(stream, strength_);
  // A side is now and then lengthened, so that the net learns to say nothing in a long silence.
  const auto draw_side = [&](float* margin) {
    if (draws.Chance(0.06F)) {
      *margin = draws.Between(0, kLongestMargin);
      return Timing::kSilence;
    }
    return draws.Chance(0.3F) ? Timing::kNeighbour : Timing::kEdge;
  };
  float lead = 0, trail = 0;
  const Timing::Beyond before = draw_side(&lead);
  const Timing::Beyond after = draw_side(&trail);
  const float length = lead + static_cast<float>(frames) + trail;
  float speed = std::exp(draws.Within(kSpeedRange));
  if (OutputsAt(static_cast<float>(frames), speed) < needed) speed = 1;
  const float shift = strength_ > 0 ? static_cast<float>(stride_) * draws.Between(-0.5F, 0.5F) : 0;
  return {std::min(OutputsAt(length, speed), MostOutputs(frames)), shift - lead, speed, before,
          after};
}

kernels::Clip Augmentation::DrawClip(const Timing& timing, const kernels::LogEnergies& previous,
                                     const kernels::LogEnergies& own,
                                     const kernels::LogEnergies& next, int32 bands,
                                     RandomStream stream) const {
  const auto beyond = [&](Timing::Beyond kind, const kernels::LogEnergies& neighbour, int64 edge) {
    if (kind == Timing::kEdge) return kernels::LogEnergies{own.rows + edge * bands, 1, own.gain};
    return kind == Timing::kNeighbour ? neighbour : kernels::LogEnergies{};
  };
  Draws draws(stream, strength_);
  kernels::Clip clip{.own = own,
                     .before = beyond(timing.before, previous, 0),
                     .after = beyond(timing.after, next, own.frames - 1),
                     .start = timing.start,
                     .speed = timing.speed,
                     .sway = draws.Within(2),
                     .phase = draws.Between(0, 2 * M_PI),
                     .stretch = 1 + draws.Within(0.07F),
                     .bend = draws.Within(0.1F),
                     .gain = draws.Within(1.5F),
                     .tilt = draws.Within(1),
                     .ripple = draws.Within(0.7F),
                     .mask_period = kMaskPeriod,
                     .longest_mask = static_cast<int32>(strength_ * kLongestMask),
                     .seed = draws.Bits()};
  if (draws.Chance(0.2F)) {
    clip.noise = kSpeechLevel - draws.Between(7, 13);
    clip.noise_tilt = draws.Between(-1, 3);
  }
  if (draws.Chance(0.04F)) clip.cutoff = draws.Between(0.7F, 0.95F);
  for (int32 i = 0; i < kernels::Clip::kBandMasks; ++i) {
    const float width = std::abs(draws.Within(0.2F));
    clip.mask_starts[i] = draws.Between(0, 1 - width);
    clip.mask_ends[i] = clip.mask_starts[i] + width;
  }
  return clip;
}

}  // namespace doppio::detail
