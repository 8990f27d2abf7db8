// Times Whisper's and Kaldi's features on clips of 30 s of noise.

#include <fmt/core.h>

#include "base/check.h"
#include "doppio/feat/kaldi-features.h"
#include "doppio/feat/whisper-mel.h"
#include "doppio/io/parse-options.h"
#include "doppio/runtime/threads.h"
#include "measure.h"
#include "support/split-mix.h"

namespace doppio::test {
namespace {

constexpr int32 kClip = 480000;

/// From splitmix64 with the seed 3, as for the peers.
Matrix<float> MakeClips(int32 count) {
  Matrix<float> clips(count, kClip, kUndefined, kStrideEqualNumCols);
  SplitMix random{3};
  for (int64 n = 0; n < int64{count} * kClip; ++n) {
    clips.Data()[n] = (static_cast<float>(random.Below(16384)) - 8192) / 32768;
  }
  return clips;
}

template <class Clips>
std::vector<Signal> SignalsOf(const Clips& clips, int32 count, int32 samples) {
  std::vector<Signal> signals;
  signals.reserve(count);
  for (int32 c = 0; c < count; ++c) {
    signals.emplace_back(clips.Row(c).Range(0, samples), SampleScale::kUnit, c);
  }
  return signals;
}

void Time(const char* name, const FeatureExtractor& extractor, const Matrix<float>& clips,
          int32 count, int32 samples = kClip) {
  const std::vector<Signal> on_host = SignalsOf(clips, count, samples);
  std::vector<Matrix<float>> expected;
  const auto on_cpu = [&] { extractor.Compute(on_host, &expected); };
  SetNumThreads(1);
  const double one_thread = MedianSeconds(on_cpu);
  SetNumThreads(0);
  fmt::print("| {} | {} | {:.3f} | {:.3f} |", name, count, 1e3 * one_thread,
             1e3 * MedianSeconds(on_cpu));
  if (!CuDevice::Instantiate().Enabled()) return fmt::print(" | |\n");

  const CuMatrix<float> resident(clips);
  const std::vector<Signal> on_gpu = SignalsOf(resident, count, samples);
  std::vector<CuMatrix<float>> features;
  extractor.Compute(on_gpu, &features);
  for (int32 c = 0; c < count; ++c) CheckClose(features[c], CuMatrix<float>(expected[c]));
  const double on_device = MedianSeconds([&] { extractor.Compute(on_gpu, &features); });
  const double host_to_host = MedianSeconds([&] { extractor.ComputeOnDevice(on_host, &expected); });
  for (int32 c = 0; c < count; ++c) CheckClose(features[c], CuMatrix<float>(expected[c]));
  fmt::print(" {:.4f} | {:.3f} |\n", 1e3 * on_device, 1e3 * host_to_host);
}

void TimeAll(int32 batch) {
  const Matrix<float> clips = MakeClips(batch);
  if (CuDevice::Instantiate().Enabled()) {
    fmt::print("An empty launch takes {:.1f} us.\n\n", 1e6 * MeasureEmptyLaunch());
  }
  fmt::print("| ms | Clips | One thread | {} threads | On the GPU | Host to host |\n",
             NumThreads());
  fmt::print("|---|---|---|---|---|---|\n");
  const MelOptions bands{.num_mel_bins = 80};
  for (const int32 count : {1, batch}) {
    Time("Whisper, 80 bands", WhisperMel(), clips, count);
    Time("Whisper, 128 bands", WhisperMel({128}), clips, count);
    Time("fbank, 80 bands", Fbank({.frame = {.dither = 0}, .mel = bands}), clips, count);
    Time("the same with dither", Fbank({.mel = bands}), clips, count);
    Time("MFCC, no dither", Mfcc({.frame = {.dither = 0}}), clips, count);
  }
  Time("Whisper, `append`", WhisperMel({80, WhisperPadding::kAppend}), clips, 1);
  Time("the same on 11 s", WhisperMel({80, WhisperPadding::kAppend}), clips, 1, 176000);
}

}  // namespace
}  // namespace doppio::test

int main(int argc, char** argv) try {
  std::string use_gpu = "optional";
  doppio::int32 batch = 64;
  doppio::ParseOptions options("Times speech features. The GPU's are checked against the CPU's.");
  options.Register("use-gpu", &use_gpu, "yes, no or optional");
  options.Register("batch", &batch, "The clips in a batch");
  options.Read(argc, argv);
  doppio::CuDevice::Instantiate().SelectGpuId(use_gpu);
  doppio::test::TimeAll(batch);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "feat-speed-test: error: %s\n", error.what());
  return 1;
}
