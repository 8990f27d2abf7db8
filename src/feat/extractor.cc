#include "doppio/feat/extractor.h"

#include <limits>

#include "base/check.h"
#include "doppio/base/random.h"
#include "feat/mel-program.h"

namespace doppio {

using detail::View;

uint64 DitherSeed(std::string_view utterance, uint64 srand) {
  uint64 hash = 0xCBF29CE484222325;  // FNV-1a
  for (const char c : utterance) hash = (hash ^ static_cast<uint8>(c)) * 0x100000001B3;
  return detail::RandomStream{srand, 0}.At(hash).low;
}

int32 FeatureExtractor::Dim() const { return program_->Plan().dim; }

int32 FeatureExtractor::NumFrames(int32 num_samples) const {
  DOPPIO_CHECK(num_samples >= 0, "there cannot be {} samples", num_samples);
  return program_->Frame(num_samples).all_frames;
}

detail::Shape FeatureExtractor::ShapeFor(int32 frames) const {
  if (frames == 0) return {};
  return program_->Plan().whisper ? detail::Shape{Dim(), frames} : detail::Shape{frames, Dim()};
}

std::vector<int32> FeatureExtractor::FrameStarts(const std::vector<Signal>& signals) const {
  std::vector<int32> starts{0};
  for (const Signal& signal : signals) {
    const int64 end = int64{starts.back()} + NumFrames(signal.NumSamples());
    if (end > std::numeric_limits<int32>::max()) {
      detail::Fail("ComputeJoined: the signals have over 2^31 - 1 frames");
    }
    starts.push_back(static_cast<int32>(end));
  }
  return starts;
}

std::vector<View<float>> FeatureExtractor::Cut(View<float> whole,
                                               const std::vector<int32>& starts) const {
  const int64 step = program_->Plan().whisper ? 1 : whole.stride;
  std::vector<View<float>> parts(starts.size() - 1);
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = {whole.data + starts[i] * step, ShapeFor(starts[i + 1] - starts[i]), whole.stride};
  }
  return parts;
}

template <class Space>
void FeatureExtractor::Run(Space space, const Signal* signals, const View<float>* out,
                           size_t count) const {
  constexpr size_t kMaxClips = detail::kernels::MelGroup::kMaxClips;
  for (size_t first = 0; first < count; first += kMaxClips) {
    detail::kernels::MelGroup group{};
    for (size_t i = first; i < std::min(first + kMaxClips, count); ++i) {
      detail::kernels::MelClip& clip = group.clips[group.count++];
      clip = program_->Frame(signals[i].NumSamples());
      clip.out = out[i].data;
      clip.stride = static_cast<int32>(out[i].stride);
    }
    program_->Run(space, signals + first, group);
  }
}

void FeatureExtractor::ComputeOnDevice(const Signal& signal, Matrix<float>* features) const {
  CheckMayWait(detail::Device{});
  Resize(NumFrames(signal.NumSamples()), features);
  Run(detail::ThroughDevice{}, &signal, &features->View(), 1);
}

void FeatureExtractor::ComputeOnDevice(const std::vector<Signal>& signals,
                                       std::vector<Matrix<float>>* features) const {
  CheckMayWait(detail::Device{});
  Run(detail::ThroughDevice{}, signals.data(), Resize(signals, features).data(), signals.size());
}

template void FeatureExtractor::Run(detail::Host, const Signal*, const View<float>*, size_t) const;
template void FeatureExtractor::Run(detail::Device, const Signal*, const View<float>*,
                                    size_t) const;

}  // namespace doppio
