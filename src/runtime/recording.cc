#include "doppio/runtime/recording.h"

#include <algorithm>
#include <utility>

#include "doppio/runtime/gpu.h"

namespace doppio::detail {
namespace {

thread_local Recording* current = nullptr;

std::shared_ptr<const Buffer> NewBlock(size_t bytes) {
  const Recording::Pause pause;
  return std::make_shared<const Buffer>(bytes, Device{});
}

}  // namespace

Recording::Recording(const std::function<void()>& calls) {
  const auto record = [&] {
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
  if (random_fills_ > 0) {
    const RandomStream first = NextRandomStream(random_fills_);
    CopyBytes(RouteBetween(Host{}, Device{}), fixtures_[kForRandomFills], &first, sizeof(first));
  }
  if (graph_ != nullptr) graph_->Launch();
  for (const std::function<void()>& step : steps_) step();
}

Recording* Recording::Current() { return current; }

Recording::Pause::Pause() : paused_(std::exchange(current, nullptr)) {}

Recording::Pause::~Pause() { current = paused_; }

void Recording::AddStep(std::function<void()> step) { steps_.push_back(std::move(step)); }

std::shared_ptr<const Buffer> Recording::Lend(size_t bytes) {
  const auto [first, end] = lent_.equal_range(bytes);
  const auto idle =
      std::find_if(first, end, [](const auto& e) { return e.second.use_count() == 1; });
  return (idle != end ? idle : lent_.emplace(bytes, NewBlock(bytes)))->second;
}

bool Recording::HasLent(size_t bytes, const Buffer* block) const {
  const auto [first, end] = lent_.equal_range(bytes);
  return std::any_of(first, end, [&](const auto& entry) { return entry.second.get() == block; });
}

void* Recording::Reserve(size_t bytes) {
  const std::shared_ptr<const Buffer> block = NewBlock(bytes);
  Keep(block);
  return block->As<void>();
}

void* Recording::Fixture(Purpose purpose, size_t bytes) {
  if (fixtures_[purpose] == nullptr) {
    fixtures_[purpose] = Reserve(bytes);
    const Pause pause;
    ZeroBytes(fixtures_[purpose], bytes, Device{});
  }
  return fixtures_[purpose];
}

void Recording::Keep(std::shared_ptr<const void> memory) { kept_.push_back(std::move(memory)); }

RandomSource Recording::NextRandomSource() {
  return {{0, random_fills_++},
          static_cast<RandomStream*>(Fixture(kForRandomFills, sizeof(RandomStream)))};
}

RandomSource NextRandomSource(Device /*space*/) {
  return current != nullptr ? current->NextRandomSource() : NextRandomSource(Host{});
}

}  // namespace doppio::detail
