#include "doppio/feat/kaldi-features.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/check.h"
#include "base/text.h"
#include "feat/mel-banks.h"
#include "feat/mel-program.h"

namespace doppio {
namespace {

using detail::Fail;
using detail::MelRecipe;
using detail::kernels::FrameEnergy;
using detail::kernels::MelPlan;
using std::numbers::pi;

constexpr float kLogFloor = std::numeric_limits<float>::epsilon();
constexpr int32 kMaxLength = 1 << 16;
constexpr int32 kMaxShift = 1 << 20;

int32 ToSamples(const char* name, float milliseconds, float rate, int32 least, int32 most) {
  const double samples = std::trunc(static_cast<double>(rate) * 0.001 * milliseconds);
  if (!(samples >= least && samples <= most)) {
    Fail("a frame {} of {} ms at {} Hz is {} samples, but must be from {} to {}", name,
         milliseconds, rate, samples, least, most);
  }
  return static_cast<int32>(samples);
}

double WindowAt(const std::string& type, double blackman_coeff, double angle) {
  const double hanning = 0.5 - 0.5 * std::cos(angle);
  if (type == "povey") return std::pow(hanning, 0.85);
  if (type == "hanning") return hanning;
  if (type == "hamming") return 0.54 - 0.46 * std::cos(angle);
  if (type == "sine") return std::sin(angle / 2);
  if (type == "blackman") return hanning + (0.5 - blackman_coeff) * (std::cos(2 * angle) - 1);
  if (type == "rectangular") return 1;
  Fail("the window type {} is not povey, hanning, hamming, sine, blackman or rectangular",
       detail::Quote(type));
}

MelPlan PlanFrames(const FrameOptions& frame) {
  MelPlan plan{};
  plan.length = ToSamples("length", frame.frame_length, frame.sample_frequency, 2, kMaxLength);
  plan.shift = ToSamples("shift", frame.frame_shift, frame.sample_frequency, 1, kMaxShift);
  plan.repeat_ends = true;
  if (!frame.round_to_power_of_two && plan.length % 2 != 0) {
    Fail("an unpadded frame must have an even length, not {}", plan.length);
  }
  plan.bins = (frame.round_to_power_of_two ? std::bit_ceil<uint32>(plan.length) : plan.length) / 2;
  if (!(frame.preemphasis_coefficient >= 0 && frame.preemphasis_coefficient <= 1)) {
    Fail("the pre-emphasis coefficient {} is not from 0 to 1", frame.preemphasis_coefficient);
  }
  if (!std::isfinite(frame.dither)) Fail("the dither {} is not finite", frame.dither);
  plan.conditioned = true;
  plan.remove_dc = frame.remove_dc_offset;
  plan.dither = frame.dither;
  plan.preemphasis = frame.preemphasis_coefficient;
  return plan;
}

/// The recipe as far as the filters' logarithms, with the energy in the first or last of `dim`
/// columns.
template <class Options>
MelRecipe SharedRecipe(const Options& options, int64 dim) {
  const FrameOptions& frame = options.frame;
  MelRecipe recipe;
  MelPlan& plan = recipe.plan = PlanFrames(frame);
  const std::string window = detail::LowerCase(frame.window_type);
  for (int32 i = 0; i < plan.length; ++i) {
    recipe.window.push_back(WindowAt(window, frame.blackman_coeff, 2 * pi * i / (plan.length - 1)));
  }
  recipe.filters = detail::KaldiFilters(options.mel, frame.sample_frequency, plan.bins);
  plan.logarithm = true;
  plan.floor = kLogFloor;
  plan.log_scale = 1;
  plan.dim = static_cast<int32>(dim);
  if (options.use_energy) {
    plan.energy = options.raw_energy ? FrameEnergy::kRaw : FrameEnergy::kWindowed;
    plan.energy_floor = std::max(kLogFloor, options.energy_floor);
    plan.energy_column = options.htk_compat ? plan.dim - 1 : 0;
  }
  return recipe;
}

MelRecipe RecipeFor(const FbankOptions& options) {
  MelRecipe recipe =
      SharedRecipe(options, int64{options.mel.num_mel_bins} + (options.use_energy ? 1 : 0));
  recipe.plan.first_column = options.use_energy && !options.htk_compat ? 1 : 0;
  recipe.plan.logarithm = options.use_log_fbank;
  recipe.plan.magnitudes = !options.use_power;
  return recipe;
}

/// Its cosines hold the DCT, the lifter and the order of the output.
MelRecipe RecipeFor(const MfccOptions& options) {
  const int32 ceps = options.num_ceps, bins = options.mel.num_mel_bins;
  if (ceps < 1 || ceps > bins) Fail("{} mel bins cannot give {} cepstral coefficients", bins, ceps);
  MelRecipe recipe = SharedRecipe(options, ceps);
  const double lifter = options.cepstral_lifter;
  for (int32 column = 0; column < ceps; ++column) {
    const int32 i = options.htk_compat ? (column + 1) % ceps : column;
    double scale = std::sqrt((i > 0 || options.htk_compat ? 2.0 : 1.0) / bins);
    if (lifter != 0) scale *= 1 + lifter / 2 * std::sin(pi * i / lifter);
    for (int32 j = 0; j < bins; ++j) {
      recipe.cosines.push_back(static_cast<float>(scale * std::cos(pi * i * (j + 0.5) / bins)));
    }
  }
  return recipe;
}

template <class Options>
std::shared_ptr<detail::MelProgram> ProgramFor(const Options& options) {
  const MelRecipe recipe = RecipeFor(options);
  const auto framing = [length = recipe.plan.length, shift = recipe.plan.shift,
                        snip = options.frame.snip_edges](int32 samples) {
    detail::kernels::MelClip clip{};
    clip.length = clip.size = samples;
    clip.start = snip ? 0 : shift / 2 - length / 2;
    clip.all_frames = clip.frames = static_cast<int32>(
        std::max<int64>(int64{samples} + (snip ? shift - length : shift / 2), 0) / shift);
    return clip;
  };
  return std::make_shared<detail::MelProgram>(recipe, framing);
}

}  // namespace

Fbank::Fbank(const FbankOptions& options) : FeatureExtractor(ProgramFor(options)) {}

Mfcc::Mfcc(const MfccOptions& options) : FeatureExtractor(ProgramFor(options)) {}

}  // namespace doppio
