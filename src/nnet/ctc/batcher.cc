#include "nnet/ctc/batcher.h"

#include <algorithm>
#include <utility>

namespace doppio::detail {

Batcher::Batcher(std::vector<Length> lengths, const Augmentation& augmentation, Sizes sizes,
                 uint64 seed)
    : lengths_(std::move(lengths)), augmentation_(augmentation), seed_(seed) {
  const int64 count = std::ssize(lengths_);
  int64 rows = 0;
  for (const Length& length : lengths_) {
    frames_ += length.frames;
    rows += augmentation.Outputs(length.frames) + sizes.context;
  }
  bufferfuls_ = CeilDiv(frames_, sizes.buffer_frames);
  const int64 step_rows = std::min<int64>(sizes.minibatch, count) * rows / count;
  // Each bucket is the longest below the limit that some utterance may fill.
  for (int32 limit = INT32_MAX;;) {
    int32 outputs = 0;
    for (const Length& length : lengths_) {
      if (augmentation.LeastOutputs(length.frames) > limit) continue;
      outputs = std::max(outputs, std::min(limit, augmentation.MostOutputs(length.frames)));
    }
    if (outputs == 0) return;
    const int64 each = outputs + sizes.context;
    buckets_.push_back(
        {static_cast<int32>(std::clamp<int64>((step_rows + each / 2) / each, 1, count)), outputs});
    limit = static_cast<int32>(each * 100 / 115) - sizes.context;
  }
}

RandomStream Batcher::Stream(Use use, int32 epoch, int32 index) const {
  return {seed_, use << 60 | static_cast<uint64>(epoch) << 32 | static_cast<uint64>(index)};
}

std::vector<std::vector<int32>> Batcher::Bufferfuls(int32 epoch) const {
  const auto count = static_cast<int32>(lengths_.size());
  std::vector<std::vector<int32>> bufferfuls;
  int64 done = 0, number = -1;
  for (const int32 utterance :
       RandomPermutation(count, Stream(kOrder, bufferfuls_ > 1 ? epoch : 0, 0))) {
    const int64 own = done / CeilDiv(frames_, bufferfuls_);
    if (std::exchange(number, own) != own) bufferfuls.emplace_back();
    bufferfuls.back().push_back(utterance);
    done += lengths_[utterance].frames;
  }
  return bufferfuls;
}

EpochPlan Batcher::Plan(int32 epoch) const {
  EpochPlan plan{Bufferfuls(epoch), {}};
  for (int32 b = 0; b < std::ssize(plan.bufferfuls); ++b) {
    std::vector<Minibatch::Pick> picks;
    for (const int32 utterance : plan.bufferfuls[b]) {
      const auto [frames, needed] = lengths_[utterance];
      picks.push_back(
          {utterance, augmentation_.DrawTiming(frames, needed, Stream(kTiming, epoch, utterance))});
    }
    std::ranges::stable_sort(picks, std::greater(),
                             [](const auto& pick) { return pick.timing.outputs; });
    std::vector<Minibatch> sorted;
    int32 bucket = 0;
    for (auto next = picks.begin(); next != picks.end();) {
      while (bucket + 1 < std::ssize(buckets_) &&
             buckets_[bucket + 1].outputs >= next->timing.outputs) {
        ++bucket;
      }
      const auto end = next + std::min<int64>(buckets_[bucket].sequences, picks.end() - next);
      sorted.push_back({b, bucket, {std::exchange(next, end), end}});
    }
    for (const int32 i :
         RandomPermutation(static_cast<int32>(sorted.size()), Stream(kTurns, epoch, b))) {
      plan.minibatches.push_back(std::move(sorted[i]));
    }
  }
  return plan;
}

}  // namespace doppio::detail
