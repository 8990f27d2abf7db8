#include "feat/mel-program.h"

#include "kernels/engines.h"

namespace doppio::detail {

using kernels::MelGroup;

MelProgram::MelProgram(const MelRecipe& recipe, Framing framing)
    : tables_(recipe), framing_(std::move(framing)) {}

void MelProgram::Run(Host space, const Signal* signals, MelGroup group) const {
  Bind(signals, &group);
  const Buffer samples = Fetch(/*to_device=*/false, Device("Compute"), signals, &group);
  kernels::Dispatch(space, kernels::MelEngine{}, Plan(), group);
}

void MelProgram::Run(Device space, const Signal* signals, MelGroup group) const {
  Bind(signals, &group);
  if (Recording* recording = Recording::Current()) recording->Keep(shared_from_this());
  const Buffer samples = Fetch(/*to_device=*/true, space, signals, &group);
  kernels::Dispatch(space, kernels::MelEngine{}, OnGpu(space) ? GpuPlan(space) : Plan(), group);
}

void MelProgram::Run(ThroughDevice /*route*/, const Signal* signals, MelGroup group) const {
  const Device space("ComputeOnDevice");
  if (!OnGpu(space)) return Run(Host{}, signals, group);
  std::vector<BulkCopier::Piece> results(group.count);
  size_t bytes = 0;
  for (int32 c = 0; c < group.count; ++c) {
    results[c] = {group.clips[c].out, sizeof(float) * group.clips[c].all_frames * Plan().dim};
    bytes += results[c].bytes;
  }
  const Buffer buffer(bytes, space);
  float* next = buffer.As<float>();
  for (int32 c = 0; c < group.count; ++c) {
    group.clips[c].out = std::exchange(next, next + int64{group.clips[c].all_frames} * Plan().dim);
  }
  Run(space, signals, group);
  const std::lock_guard lock(copier_mutex_);
  Copier().Download(buffer.As<void>(), results);
}

void MelProgram::Bind(const Signal* signals, MelGroup* group) const {
  const auto full = [](bool is_unit) { return is_unit ? 1.0F : 32768.0F; };
  for (int32 c = 0; c < group->count; ++c) {
    kernels::MelClip& clip = group->clips[c];
    clip.samples = signals[c].data_;
    clip.seed = signals[c].seed_;
    clip.gain = full(Plan().whisper) / full(signals[c].scale_ == SampleScale::kUnit);
  }
}

Buffer MelProgram::Fetch(bool to_device, Device space, const Signal* signals,
                         MelGroup* group) const {
  const auto bytes_to_move = [&](int32 c) {
    return signals[c].on_device_ == to_device ? 0 : sizeof(float) * group->clips[c].size;
  };
  size_t bytes = 0;
  for (int32 c = 0; c < group->count; ++c) bytes += bytes_to_move(c);
  if (bytes == 0 || !IsQueued(space)) return {};

  Buffer buffer(bytes, to_device ? MemoryOf(space) : MemoryKind::kHost);
  const bool in_bulk = to_device && Recording::Current() == nullptr;
  std::vector<BulkCopier::Piece> pieces;
  float* next = buffer.As<float>();
  for (int32 c = 0; c < group->count; ++c) {
    if (bytes_to_move(c) == 0) continue;
    kernels::MelClip& clip = group->clips[c];
    if (in_bulk) {
      pieces.push_back({clip.samples, bytes_to_move(c)});
    } else {
      CopyBytes({!to_device, to_device, space}, next, clip.samples, bytes_to_move(c));
    }
    clip.samples = next;
    next += clip.size;
  }
  if (in_bulk) {
    const std::lock_guard lock(copier_mutex_);
    Copier().Upload(pieces, buffer.As<void>());
  }
  return buffer;
}

kernels::MelPlan MelProgram::GpuPlan(Device space) const {
  kernels::MelPlan plan = Plan();
  std::call_once(uploaded_, [&] {
    const Recording::Pause pause;
    gpu_tables_ = Buffer(plan.table_bytes, space);
    CopyBytes(RouteBetween(Host{}, space), gpu_tables_.As<void>(), plan.tables, plan.table_bytes);
    gpu::Wait();  // Other threads' streams will read them.
  });
  plan.tables = gpu_tables_.As<char>();
  return plan;
}

}  // namespace doppio::detail
