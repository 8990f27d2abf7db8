#include "doppio/feat/whisper-mel.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/check.h"
#include "doppio/io/resample.h"
#include "feat/mel-program.h"

namespace doppio {
namespace {

using detail::Fail;

constexpr int32 kLength = 400;
constexpr int32 kShift = 160;
constexpr int32 kChunk = 30 * WhisperMel::kSampleRate;

/// Slaney's scale is straight up to 1 kHz, which is 15 mel.
double Hertz(double mel) {
  return mel < 15 ? 200 * mel / 3 : 1000 * std::pow(6.4, (mel - 15) / 27);
}

/// Triangles of equal area that are straight in hertz.
std::vector<detail::MelFilter> SlaneyFilters(int32 count) {
  const double spacing = (15 + 27 * std::log(8) / std::log(6.4)) / (count + 1);
  std::vector<detail::MelFilter> filters(count);
  for (int32 b = 0; b < count; ++b) {
    const double low = Hertz(b * spacing), high = Hertz((b + 2) * spacing);
    const double centre = Hertz((b + 1) * spacing);
    for (int32 k = 0; k < kLength / 2; ++k) {
      const double hertz = 1.0 * k * WhisperMel::kSampleRate / kLength;
      const double height =
          std::min((hertz - low) / (centre - low), (high - hertz) / (high - centre));
      if (height <= 0) continue;
      if (filters[b].weights.empty()) filters[b].first_bin = k;
      filters[b].weights.push_back(static_cast<float>(height * 2 / (high - low)));
    }
  }
  return filters;
}

detail::MelRecipe RecipeFor(const WhisperMelOptions& options) {
  if (options.n_mels != 80 && options.n_mels != 128) {
    Fail("Whisper's models take 80 or 128 bands, not {}", options.n_mels);
  }
  if (options.appended_zeros < 0) Fail("cannot append {} zeros", options.appended_zeros);
  detail::MelRecipe recipe;
  detail::kernels::MelPlan& plan = recipe.plan;
  plan.length = kLength;
  plan.shift = kShift;
  plan.bins = kLength / 2;
  plan.logarithm = true;
  plan.floor = 1e-11F;  // Below Whisper's 1e-10, so that the clamp gives exactly its least value.
  plan.log_scale = static_cast<float>(std::numbers::log10e / 4);
  plan.log_offset = 1;
  plan.dim = options.n_mels;
  plan.whisper = true;
  for (int32 j = 0; j < kLength; ++j) {
    recipe.window.push_back(0.5 - 0.5 * std::cos(2 * std::numbers::pi * j / kLength));
  }
  recipe.filters = SlaneyFilters(options.n_mels);
  return recipe;
}

detail::kernels::MelClip Frame(const WhisperMelOptions& options, int32 samples) {
  detail::kernels::MelClip clip{};
  clip.length = samples;
  if (options.padding == WhisperPadding::kAppend) clip.length += options.appended_zeros;
  if (options.padding == WhisperPadding::kChunk) clip.length = kChunk;
  if (clip.length <= kLength / 2) {
    Fail("{} samples are too few for Whisper's features, which need 201; pad with append or chunk",
         clip.length);
  }
  clip.size = static_cast<int32>(std::min<int64>(samples, clip.length));
  clip.start = -kLength / 2;
  clip.all_frames = static_cast<int32>(clip.length / kShift);
  clip.frames = static_cast<int32>(
      std::min<int64>(detail::CeilDiv(int64{clip.size} - clip.start, kShift), clip.all_frames));
  return clip;
}

}  // namespace

WhisperMel::WhisperMel(const WhisperMelOptions& options)
    : FeatureExtractor(std::make_shared<detail::MelProgram>(
          RecipeFor(options), [options](int32 samples) { return Frame(options, samples); })) {}

Audio ToWhisperAudio(Audio audio) {
  const int32 channels = audio.samples.NumRows(), count = audio.samples.NumCols();
  if (channels > 1) {
    Matrix<float> mean(1, count, kUndefined);
    mean.Row(0).AddRowSumMat(1.0F / static_cast<float>(channels), audio.samples, 0);
    audio.samples = std::move(mean);
  }
  constexpr int32 kRate = WhisperMel::kSampleRate;
  if (audio.sample_rate == kRate) return audio;
  if (audio.sample_rate > 0 && int64{count} * kRate / audio.sample_rate >= INT32_MAX) {
    Fail("it would have over 2^31 - 1 samples at {} Hz", kRate);
  }
  const float* samples = audio.samples.Data();
  std::vector<double> resampled = Resample({samples, samples + count}, audio.sample_rate, kRate);
  resampled.resize(std::max<size_t>(resampled.size(), 1));
  const auto size = static_cast<int32>(resampled.size());
  return {kRate, Matrix<float>(SubMatrix<double>(resampled.data(), 1, size, size))};
}

}  // namespace doppio
