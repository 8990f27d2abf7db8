#include "doppio/metrics/visqol-files.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

#include "base/check.h"
#include "doppio/io/audio.h"
#include "doppio/runtime/threads.h"
#include "metrics/batch/visqol-inputs.h"
#include "metrics/visqol/visqol-limits.h"
#include "runtime/interrupt.h"

namespace doppio {
namespace {

using detail::Fail;

/// A pair between a worker and the thread that reports it.
struct Slot {
  bool ready = false;
  int64 reserved = 0;
  std::vector<double> samples[2];  ///< empty once the result is final
  int32 rate = 0;
  VisqolResult result;

  VisqolPair Signals() const {
    return {SubVector<double>(samples[0].data(), samples[0].size()),
            SubVector<double>(samples[1].data(), samples[1].size()), rate};
  }
};

/// Workers decode pairs in order. With no GPU they score the short ones too, since one thread for
/// each pair is the most efficient. The caller's thread scores the rest, and reports.
class Pipeline {
 public:
  Pipeline(const Visqol& visqol, const std::vector<FilePair>& pairs,
           const ScoreFilesOptions& options)
      : visqol_(visqol),
        pairs_(pairs),
        options_(options),
        threads_(NumThreads()),
        capacity_(std::max(detail::kVisqolDecodedSamples, threads_ * detail::kVisqolShortSamples)) {
  }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  ~Pipeline() {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    freed_.notify_all();
  }

  void Run(const std::function<void(size_t, const VisqolResult&)>& report) {
    if (!options_.select_device) DeviceIsKnown();
    while (workers_.size() < std::min<size_t>(threads_, pairs_.size())) {
      workers_.push_back(std::async(std::launch::async, [this] { Work(); }));
    }
    if (options_.select_device) {
      options_.select_device();
      DeviceIsKnown();
    }
    while (reported_ < pairs_.size()) {
      const std::vector<Slot*> batch = TakeReady();
      Score(batch);
      for (size_t i = 0; i < batch.size(); ++i) report(reported_ + i, batch[i]->result);
      const std::lock_guard lock(mutex_);
      for (const Slot* slot : batch) {
        held_ -= slot->reserved;
        slots_.pop_front();
      }
      reported_ += batch.size();
      freed_.notify_all();
    }
  }

 private:
  /// Results that wait for an earlier one are small, but not free.
  static constexpr size_t kMaxSlots = 4096;

  void DeviceIsKnown() {
    workers_score_ = !OnGpu(detail::Device{}) && 2 * std::ssize(pairs_) > threads_;
  }

  std::vector<Slot*> TakeReady() {
    const auto has_next = [&] { return !slots_.empty() && slots_.front().ready; };
    std::unique_lock lock(mutex_);
    do {
      detail::CheckInterrupt();
    } while (!filled_.wait_for(lock, detail::kInterruptPeriod, has_next));
    std::vector<Slot*> batch;
    int64 samples = 0;
    for (Slot& slot : slots_) {
      if (!slot.ready || samples > (OnGpu(detail::Device{}) ? capacity_ / 2 : 0)) break;
      batch.push_back(&slot);
      samples += std::ssize(slot.samples[0]) + std::ssize(slot.samples[1]);
    }
    return batch;
  }

  void Score(const std::vector<Slot*>& slots) const {
    std::vector<VisqolPair> pairs;
    for (const Slot* slot : slots) {
      if (!slot->samples[0].empty()) pairs.push_back(slot->Signals());
    }
    std::vector<VisqolResult> results = visqol_.Score(pairs);
    auto next = results.begin();
    for (Slot* slot : slots) {
      if (slot->samples[0].empty()) continue;
      slot->result = std::move(*next++);
      DropSamples(slot);
    }
  }

  static void DropSamples(Slot* slot) {
    for (std::vector<double>& samples : slot->samples) samples = std::vector<double>();
  }

  void Work() {
    detail::WorkAlone();
    std::unique_lock lock(mutex_);
    while (true) {
      freed_.wait(lock, [&] { return stopped_ || slots_.size() < kMaxSlots; });
      const size_t index = reported_ + slots_.size();
      if (stopped_ || index == pairs_.size()) return;
      Slot& slot = slots_.emplace_back();
      lock.unlock();
      try {
        Decode(index, &slot);
        const bool is_short = std::ssize(slot.samples[0]) + std::ssize(slot.samples[1]) <=
                              detail::kVisqolShortSamples;
        if (workers_score_ && is_short) Score({&slot});
      } catch (const std::exception& error) {
        slot.result.error = error.what();
        DropSamples(&slot);
      }
      lock.lock();
      if (slot.samples[0].empty()) held_ -= std::exchange(slot.reserved, 0);
      slot.ready = true;
      filled_.notify_one();
      freed_.notify_all();
    }
  }

  void Decode(size_t index, Slot* slot) {
    const FilePair& pair = pairs_[index];
    if (!pair.error.empty()) Fail("{}", pair.error);
    MonoReader readers[] = {MonoReader(pair.reference), MonoReader(pair.degraded)};
    slot->rate = options_.resample ? visqol_.SampleRate() : readers[0].SampleRate();
    if (!options_.resample) detail::CheckSameRate(slot->rate, readers[1].SampleRate());
    double expected = 0;
    for (const MonoReader& reader : readers) {
      // A browser's recording states no length, and counts as a minute.
      const int64 stated = reader.ExpectedSamples();
      expected += (stated > 0 ? stated : int64{60} * reader.SampleRate()) *
                  detail::Growth(reader, slot->rate);
    }
    Reserve(index, std::min<double>(expected, capacity_), slot);
    for (int side = 0; side < 2; ++side) {
      slot->samples[side] = detail::ReadAtRate(&readers[side], slot->rate, visqol_.Options());
    }
    if (slot->samples[0].empty())
      Fail("the reference is too short: once resampled it has no samples");
  }

  /// Waits until that many more samples may be held. The pair that is to be reported next never
  /// waits.
  void Reserve(size_t index, int64 samples, Slot* slot) {
    std::unique_lock lock(mutex_);
    freed_.wait(lock,
                [&] { return stopped_ || index == reported_ || held_ + samples <= capacity_; });
    if (stopped_) Fail("stopped");
    held_ += slot->reserved = samples;
  }

  const Visqol& visqol_;
  const std::vector<FilePair>& pairs_;
  ScoreFilesOptions options_;
  int32 threads_;
  std::atomic<bool> workers_score_ = false;
  int64 capacity_;

  std::mutex mutex_;
  std::condition_variable filled_;
  std::condition_variable freed_;
  std::deque<Slot> slots_;  ///< from the pair numbered reported_
  size_t reported_ = 0;
  int64 held_ = 0;
  bool stopped_ = false;
  std::vector<std::future<void>> workers_;  // Last, so that they end before the rest is destroyed.
};

}  // namespace

bool RepaysGpu(const std::vector<FilePair>& pairs) {
  // Starting a GPU takes about as long as a CPU thread needs for this many bytes of audio.
  constexpr uintmax_t kBytesForEachThread = 5 << 20;
  uintmax_t bytes = 0;
  for (const FilePair& pair : pairs) {
    std::error_code unknown;
    if (const uintmax_t size = std::filesystem::file_size(pair.reference, unknown); !unknown)
      bytes += 2 * size;
    if (bytes > std::max(NumThreads(), 4) * kBytesForEachThread) return true;
  }
  return false;
}

void ScoreFiles(const Visqol& visqol, const std::vector<FilePair>& pairs,
                const ScoreFilesOptions& options,
                const std::function<void(size_t, const VisqolResult&)>& report) {
  Pipeline(visqol, pairs, options).Run(report);
}

}  // namespace doppio
