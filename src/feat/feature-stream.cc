#include "doppio/feat/feature-stream.h"

#include <algorithm>

#include "base/check.h"
#include "feat/mel-program.h"

namespace doppio {

void FeatureStream::Append(const VectorBase<float>& samples) {
  if (finished_) detail::Fail("Accept: the stream is finished");
  if (std::ssize(kept_) + samples.Dim() > INT32_MAX) detail::Fail("Accept: the chunk is too long");
  kept_.insert(kept_.end(), samples.Data(), samples.Data() + samples.Dim());
}

int32 FeatureStream::NextStart() const {
  const detail::MelProgram& program = *extractor_.program_;
  return static_cast<int32>(program.Frame(0).start + (given_ - dropped_) * program.Plan().shift);
}

int32 FeatureStream::NumFramesReady() const {
  const auto size = static_cast<int32>(kept_.size());
  if (finished_) return static_cast<int32>(dropped_ + extractor_.NumFrames(size) - given_);
  const detail::kernels::MelPlan& plan = extractor_.program_->Plan();
  const int64 spare = int64{size} - NextStart() - plan.length;
  return spare < 0 ? 0 : static_cast<int32>(1 + spare / plan.shift);
}

template <class Space>
void FeatureStream::Run(Space space, const detail::View<float>& out) {
  if (out.shape.rows == 0) return;
  const detail::MelProgram& program = *extractor_.program_;
  const Signal signal(SubVector<float>(kept_.data(), static_cast<int32>(kept_.size())), scale_,
                      seed_);
  detail::kernels::MelGroup group{};
  detail::kernels::MelClip& clip = group.clips[group.count++];
  clip = program.Frame(signal.NumSamples());
  clip.start = NextStart();
  clip.first_number = given_;
  clip.all_frames = clip.frames = out.shape.rows;
  clip.out = out.data;
  clip.stride = static_cast<int32>(out.stride);
  program.Run(space, &signal, group);

  // A frame's length before the last frame given stays, for the mirror at the end.
  const int64 shift = program.Plan().shift;
  const int64 last_start = clip.StartOf(program.Plan(), clip.frames - 1);
  const int64 shifts = std::max<int64>(last_start - program.Plan().length, 0) / shift;
  kept_.erase(kept_.begin(), kept_.begin() + shifts * shift);
  dropped_ += shifts;
  given_ += clip.frames;
}

template void FeatureStream::Run(detail::Host, const detail::View<float>&);
template void FeatureStream::Run(detail::Device, const detail::View<float>&);

}  // namespace doppio
