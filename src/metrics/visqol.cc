// Shares out a batch: among CPU threads a pair at a time, and on the GPU in groups.

#include "doppio/metrics/visqol.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <optional>
#include <span>

#include "doppio/metrics/mappers.h"
#include "doppio/metrics/pooling.h"
#include "doppio/metrics/visqol-group.h"
#include "doppio/metrics/visqol-limits.h"
#include "doppio/runtime/threads.h"
#include "doppio/runtime/uploader.h"

namespace doppio {
namespace {

using detail::Device;
using detail::Host;
using detail::Place;

struct Item {
  const VisqolPair* pair;
  VisqolResult* result;

  int64 Samples() const { return int64{pair->reference.size} + pair->degraded.size; }
};

/// What one thread needs for scoring, and is slow to make anew.
struct Workspace {
  explicit Workspace(bool on_gpu)
      : on_gpu(on_gpu), place(on_gpu ? Place(Device("Visqol")) : Place(Host{})), aligner(place) {}

  /// The pairs with their samples in the Place. Those that had to move are in `copies`.
  std::vector<detail::PairWork> Gather(std::span<const Item> items, detail::Array<double>* copies) {
    std::vector<detail::PairWork> works;
    works.reserve(items.size());
    std::vector<detail::kernels::Excerpt*> moved;
    std::vector<detail::Uploader::Piece> pieces;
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
    *copies = place.Allocate<double>(samples);
    if (!uploader) uploader.emplace();
    uploader->Upload(pieces, copies->Data());
    const double* next = copies->Data();
    for (auto* excerpt : moved) excerpt->data = std::exchange(next, next + excerpt->length);
    return works;
  }

  bool on_gpu;
  Place place;
  detail::Aligner aligner;
  std::optional<detail::Uploader> uploader;
};

}  // namespace

class Visqol::Impl {
 public:
  explicit Impl(const VisqolOptions& options)
      : options_(options), mapper_(detail::LoadMapper(options)) {}

  const VisqolOptions& Options() const { return options_; }

  void ScoreOnGpu(std::vector<Item> items) {
    std::ranges::stable_sort(items, {}, [](const Item& item) { return item.pair->sample_rate; });
    for (auto first = items.begin(), end = first; first != items.end(); first = end) {
      int64 samples = (end++)->Samples();
      while (end != items.end() && end->pair->sample_rate == first->pair->sample_rate &&
             (samples += end->Samples()) <= detail::kVisqolGroupSamples) {
        ++end;
      }
      ScoreGroup({first, end}, /*on_gpu=*/true);
    }
  }

  /// Threads take short pairs, a whole one each, longest first. They share the others: a long
  /// pair's memory is then needed once, and no thread waits for the last few.
  void ScoreOnCpu(std::vector<Item> items) {
    std::ranges::stable_sort(items, std::greater(), &Item::Samples);
    const int32 threads = NumThreads();
    const size_t long_ones = std::ranges::count_if(
        items, [](const Item& item) { return item.Samples() > detail::kVisqolShortSamples; });
    const size_t left_over = (items.size() - long_ones) % threads;
    const size_t shared =
        long_ones + (2 * left_over <= static_cast<size_t>(threads) ? left_over : 0);
    std::atomic<size_t> next = threads == 1 ? items.size() : shared;
    for (size_t i = 0; i < next; ++i) ScoreGroup({&items[i], 1}, /*on_gpu=*/false);

    std::vector<std::future<void>> workers(std::min<size_t>(threads, items.size() - next));
    for (auto& worker : workers) {
      worker = std::async(std::launch::async, [&] {
        detail::WorkAlone();
        for (size_t i = next++; i < items.size(); i = next++) {
          ScoreGroup({&items[i], 1}, /*on_gpu=*/false);
        }
      });
    }
    for (auto& worker : workers) worker.get();
  }

 private:
  void ScoreGroup(std::span<const Item> items, bool on_gpu) {
    std::unique_ptr<Workspace> space = Borrow(on_gpu);
    const int32 rate = items[0].pair->sample_rate;
    detail::Array<double> copies;
    std::vector<detail::PairWork> works = space->Gather(items, &copies);
    detail::ComparePatches(options_, rate, space->place, &space->aligner, &works);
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
      detail::CheckVisqolLengths(Options().use_speech_mode, rate, reference.size, degraded.size);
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
  OnGpu(device) ? impl_->ScoreOnGpu(std::move(items)) : impl_->ScoreOnCpu(std::move(items));
  return results;
}

}  // namespace doppio
