#include "runtime/recording.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/check.h"
#include "runtime/gpu.h"

namespace doppio::detail {
namespace {

thread_local Recording* current = nullptr;

struct CountedAsInProgress {
  CountedAsInProgress() { ++RecordingCount::in_progress; }
  ~CountedAsInProgress() { --RecordingCount::in_progress; }
};

std::shared_ptr<const Buffer> NewBlock(size_t bytes) {
  const Recording::Pause pause;
  return std::make_shared<const Buffer>(bytes, Device{});
}

}  // namespace

Recording::Recording(const std::function<void()>& calls, std::shared_ptr<Scratch> shared)
    : shares_scratch_(shared != nullptr),
      scratch_(shares_scratch_ ? std::move(shared) : std::make_shared<Scratch>()) {
  const auto record = [&] {
    const CountedAsInProgress counted;
    const Pause until_done;
    current = this;
    calls();
  };
  if (OnGpu(Device{})) {
    graph_ = gpu::Capture(record);
  } else {
    record();
  }
}

Recording::~Recording() = default;

void Recording::Replay() const {
  DOPPIO_CHECK(!operands_.HasLostOne(),
               "an object that the CuGraph uses has been resized, assigned or destroyed since the "
               "recording; record it again");
  if (random_fills_ > 0) {
    const RandomStream first = NextRandomStream(random_fills_);
    CopyBytes(RouteBetween(Host{}, Device{}), random_origin_, &first, sizeof(first));
  }
  if (graph_ != nullptr) graph_->Launch();
  for (const std::function<void()>& step : steps_) step();
}

Recording* Recording::Current() {
  // The count is quicker to read than a thread's own variable.
  return RecordingCount::in_progress.load(std::memory_order_relaxed) > 0 ? current : nullptr;
}

Recording::Pause::Pause() : paused_(std::exchange(current, nullptr)) {}

Recording::Pause::~Pause() { current = paused_; }

void Recording::NoteFreed(const void* data, size_t bytes) {
  OperandWatch::NoteFreed(data, bytes, current == nullptr ? nullptr : &current->operands_);
}

void Recording::AddStep(std::function<void()> step) { steps_.push_back(std::move(step)); }

void Recording::InBranch(int32 branch, const std::function<void()>& work) {
  if (current == nullptr || !OnGpu(Device{})) return work();
  const int32 before = std::exchange(current->branch_, branch);
  gpu::SetBranch(branch);
  gpu::AwaitBranch(before);
  work();  // If it throws, the recording is over.
  current->branch_ = before;
  gpu::SetBranch(before);
}

void Recording::AwaitBranch(int32 branch) {
  if (current != nullptr && OnGpu(Device{})) gpu::AwaitBranch(branch);
}

// Shared blocks have coarse sizes, so that they fit recordings of other shapes.
std::pair<int32, size_t> Recording::KindOfBlock(size_t bytes) const {
  constexpr size_t kMostCoarse = size_t{1} << 28;
  return {branch_, shares_scratch_ && bytes < kMostCoarse ? std::bit_ceil(bytes) : bytes};
}

std::shared_ptr<const Buffer> Recording::Lend(size_t bytes) {
  const auto kind = KindOfBlock(bytes);
  const auto [first, end] = scratch_->lent.equal_range(kind);
  const auto idle =
      std::find_if(first, end, [](const auto& e) { return e.second.use_count() == 1; });
  return (idle != end ? idle : scratch_->lent.emplace(kind, NewBlock(kind.second)))->second;
}

bool Recording::HasLent(size_t bytes, const Buffer* block) const {
  const auto [first, end] = scratch_->lent.equal_range(KindOfBlock(bytes));
  return std::any_of(first, end, [&](const auto& entry) { return entry.second.get() == block; });
}

void* Recording::Reserve(size_t bytes) {
  const std::shared_ptr<const Buffer> block = NewBlock(bytes);
  Keep(block);
  return block->As<void>();
}

void* Recording::Fixture(Purpose purpose, size_t bytes) {
  std::shared_ptr<const Buffer>& fixture = scratch_->fixtures[{branch_, purpose}];
  const Pause pause;
  if (fixture == nullptr) {
    fixture = NewBlock(bytes);
    ZeroBytes(fixture->As<void>(), bytes, Device{});
  }
  return fixture->As<void>();
}

void Recording::Keep(std::shared_ptr<const void> memory) { kept_.push_back(std::move(memory)); }

RandomSource Recording::NextRandomSource() {
  if (random_fills_ == 0)
    random_origin_ = static_cast<RandomStream*>(Reserve(sizeof(RandomStream)));
  return {{0, random_fills_++}, random_origin_};
}

RandomSource NextRandomSource(Device /*space*/) {
  return current != nullptr ? current->NextRandomSource() : NextRandomSource(Host{});
}

}  // namespace doppio::detail
