// Shares out a batch among threads: for the CPU a pair at a time, and for the GPU in groups.

#include "doppio/metrics/visqol.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <optional>
#include <span>

#include "doppio/runtime/threads.h"
#include "metrics/mappers/mappers.h"
#include "metrics/visqol/pooling.h"
#include "metrics/visqol/visqol-group.h"
#include "metrics/visqol/visqol-limits.h"
#include "runtime/interrupt.h"
#include "runtime/memory/bulk-copier.h"

namespace doppio {
namespace {

using detail::Device;
using detail::Executor;
using detail::Host;

struct Item {
  const VisqolPair* pair;
  VisqolResult* result;

  int64 Samples() const { return int64{pair->reference.size} + pair->degraded.size; }
};

using Group = std::span<const Item>;

int64 SamplesOf(Group group) {
  int64 samples = 0;
  for (const Item& item : group) samples += item.Samples();
  return samples;
}

/// Runs of items of one rate, each a single item or within `max_samples`, largest first.
std::vector<Group> MakeGroups(std::vector<Item>* items, int64 max_samples) {
  std::ranges::stable_sort(*items, {}, [](const Item& item) { return item.pair->sample_rate; });
  std::vector<Group> groups;
  int64 samples = 0;
  for (const Item& item : *items) {
    samples += item.Samples();
    if (groups.empty() || samples > max_samples ||
        item.pair->sample_rate != groups.back()[0].pair->sample_rate) {
      groups.emplace_back(&item, 1);
      samples = item.Samples();
    } else {
      groups.back() = {groups.back().data(), groups.back().size() + 1};
    }
  }
  std::ranges::stable_sort(groups, std::greater(), SamplesOf);
  return groups;
}

/// What one thread needs for scoring, and is slow to make anew.
struct Workspace {
  explicit Workspace(bool on_gpu)
      : on_gpu(on_gpu),
        executor(on_gpu ? Executor(Device("Visqol")) : Executor(Host{})),
        aligner(executor) {}

  /// The pairs with their samples in the Executor. Those that had to move are in `copies`.
  std::vector<detail::PairWork> Gather(Group items, detail::Array<double>* copies) {
    std::vector<detail::PairWork> works;
    works.reserve(items.size());
    std::vector<detail::kernels::Excerpt*> moved;
    std::vector<detail::BulkCopier::Piece> pieces;
    int64 samples = 0;
    const auto take = [&](const VisqolSignal& signal, detail::kernels::Excerpt* excerpt) {
      *excerpt = {signal.data, signal.size};
      if (signal.on_gpu == on_gpu) return;
      moved.push_back(excerpt);
      pieces.push_back({signal.data, sizeof(double) * signal.size});
      samples += signal.size;
    };
    for (const auto& [pair, result] : items) {
      works.push_back({{}, {}, result, {}});
      take(pair->reference, &works.back().reference);
      take(pair->degraded, &works.back().degraded);
    }
    if (moved.empty()) return works;
    if (!on_gpu) detail::Fail("Visqol: the samples are on the GPU, which is no longer in use");
    *copies = executor.Allocate<double>(samples);
    if (!copier) copier.emplace();
    copier->Upload(pieces, copies->Data());
    const double* next = copies->Data();
    for (auto* excerpt : moved) excerpt->data = std::exchange(next, next + excerpt->length);
    return works;
  }

  bool on_gpu;
  Executor executor;
  detail::Aligner aligner;
  std::optional<detail::BulkCopier> copier;
};

}  // namespace

class Visqol::Impl {
 public:
  explicit Impl(const VisqolOptions& options)
      : options_(options), mapper_(detail::LoadMapper(options)) {}

  const VisqolOptions& Options() const { return options_; }

  /// Each worker takes a group at a time, longest first. On the GPU that overlaps one group's
  /// kernels with another's upload and bookkeeping. A long pair is shared among all threads
  /// instead, so that its memory is needed once; and so are those that would leave most workers
  /// idle at the end.
  void ScoreAll(std::vector<Item> items, bool on_gpu) {
    const std::vector<Group> groups = MakeGroups(&items, on_gpu ? detail::kVisqolShortSamples : 0);
    const size_t threads = on_gpu ? std::min(NumThreads(), kGpuWorkers) : NumThreads();
    size_t shared = std::ranges::count_if(
        groups, [](Group group) { return SamplesOf(group) > detail::kVisqolShortSamples; });
    const size_t rest = groups.size() - shared;
    if (threads == 1 || rest == 1) {
      shared += rest;
    } else if (!on_gpu && 2 * (rest % threads) <= threads) {
      shared += rest % threads;
    }
    for (size_t i = 0; i < shared; ++i) ScoreGroup(groups[i], on_gpu);

    if (on_gpu) detail::gpu::Wait();  // For the caller's samples, which other streams will read.
    std::atomic<size_t> next = shared;
    std::vector<std::future<void>> workers(std::min(threads, groups.size() - shared));
    for (auto& worker : workers) {
      worker = std::async(std::launch::async, [&] {
        detail::WorkAlone();
        if (on_gpu) detail::gpu::UseOwnStream();
        for (size_t i = next++; i < groups.size(); i = next++) ScoreGroup(groups[i], on_gpu);
      });
    }
    try {
      for (auto& worker : workers) {
        while (worker.wait_for(detail::kInterruptPeriod) == std::future_status::timeout) {
          detail::CheckInterrupt();
        }
        worker.get();
      }
    } catch (...) {
      next = groups.size();  // The other workers end with the group that they have.
      throw;
    }
  }

 private:
  static constexpr int32 kGpuWorkers = 8;

  void ScoreGroup(Group items, bool on_gpu) {
    std::unique_ptr<Workspace> space = Borrow(on_gpu);
    const int32 rate = items[0].pair->sample_rate;
    detail::Array<double> copies;
    std::vector<detail::PairWork> works = space->Gather(items, &copies);
    detail::ComparePatches(options_, rate, space->executor, &space->aligner, &works);
    const GammatoneOptions filters = detail::VisqolFilters(options_.use_speech_mode, rate);
    detail::ParallelFor(std::ssize(works), [&](int64 i) {
      VisqolResult* result = works[i].result;
      if (!result->error.empty()) return;
      detail::PoolPatches(std::move(works[i].patches), filters, result);
      result->moslqo = mapper_(*result);
    });
    const std::lock_guard lock(mutex_);
    idle_[on_gpu].push_back(std::move(space));
  }

  std::unique_ptr<Workspace> Borrow(bool on_gpu) {
    const std::lock_guard lock(mutex_);
    auto& idle = idle_[on_gpu];
    if (idle.empty()) return std::make_unique<Workspace>(on_gpu);
    std::unique_ptr<Workspace> space = std::move(idle.back());
    idle.pop_back();
    return space;
  }

  VisqolOptions options_;
  detail::Mapper mapper_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_[2];
};

Visqol::Visqol(const VisqolOptions& options) {
  DOPPIO_CHECK(options.search_window_radius >= 0,
               "search_window_radius is {}, but cannot be negative", options.search_window_radius);
  impl_ = std::make_shared<Impl>(options);
}

const VisqolOptions& Visqol::Options() const { return impl_->Options(); }

int32 Visqol::SampleRate() const { return Options().use_speech_mode ? 16000 : 48000; }

int32 Visqol::NumBands() const {
  return detail::VisqolFilters(Options().use_speech_mode, SampleRate()).num_bands;
}

VisqolResult Visqol::Score(const VisqolSignal& reference, const VisqolSignal& degraded,
                           int32 sample_rate) const {
  VisqolResult result = std::move(Score({{reference, degraded, sample_rate}}).front());
  if (!result.error.empty()) detail::Fail("Visqol: {}", result.error);
  return result;
}

std::vector<VisqolResult> Visqol::Score(const std::vector<VisqolPair>& pairs) const {
  const Device device("Visqol");
  CheckMayWait(device);
  std::vector<VisqolResult> results(pairs.size());
  std::vector<Item> items;
  for (size_t i = 0; i < pairs.size(); ++i) {
    const auto& [reference, degraded, rate] = pairs[i];
    try {
      detail::CheckVisqolSizes(Options(), rate, reference.size, degraded.size);
    } catch (const Error& error) {
      results[i].error = error.what();
      continue;
    }
    if (rate != SampleRate()) {
      results[i].warnings.push_back(fmt::format(
          "the sample rate is {} Hz, but this mode is meant for {}", rate, SampleRate()));
    }
    if (std::abs(reference.size - degraded.size) > rate) {
      results[i].warnings.push_back(
          fmt::format("the reference lasts {:.2f} s, and the degraded signal {:.2f} s",
                      1.0 * reference.size / rate, 1.0 * degraded.size / rate));
    }
    items.push_back({&pairs[i], &results[i]});
  }
  impl_->ScoreAll(std::move(items), OnGpu(device));
  return results;
}

}  // namespace doppio
