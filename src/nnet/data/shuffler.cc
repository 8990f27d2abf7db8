#include "nnet/data/shuffler.h"

#include <algorithm>

#include "doppio/base/random.h"

namespace doppio::detail {

Shuffler::Shuffler(const FramesOnDisk& on_disk, const Nnet& nnet, int32 buffer_frames, int32 epochs,
                   uint64 seed)
    : on_disk_(on_disk),
      left_context_(nnet.LeftContext()),
      right_context_(nnet.RightContext()),
      buffer_frames_(buffer_frames),
      epochs_(epochs),
      seed_(seed) {}

Examples Shuffler::Read(EpochCursor start) {
  const auto [epoch, position] = start;
  const uint64 seed = RandomStream{seed_, 0}.At(epoch).low;
  if (std::exchange(ordered_epoch_, epoch) != epoch) {
    order_ = RandomPermutation(static_cast<int32>(on_disk_.Pieces().size()), {seed, 0});
    ends_.clear();
    int64 end = 0;
    for (const int32 piece : order_) ends_.push_back(end += on_disk_.Pieces()[piece].frames);
  }
  // A piece that straddles two bufferfuls is read for both.
  const int64 count = std::min<int64>(buffer_frames_, on_disk_.NumFrames() - position);
  const auto first = std::ranges::upper_bound(ends_, position) - ends_.begin();
  const auto last = std::ranges::lower_bound(ends_, position + count) - ends_.begin();
  Examples read = on_disk_.Read(std::span(order_).subspan(first, last + 1 - first), left_context_,
                                right_context_);
  const int64 passed = position - (first == 0 ? 0 : ends_[first - 1]);
  std::vector<Example> shuffled;
  shuffled.reserve(count);
  const RandomStream random{seed, 1 + static_cast<uint64>(position)};
  for (const int32 i : RandomPermutation(static_cast<int32>(count), random)) {
    shuffled.push_back(read.examples[passed + i]);
  }
  read.examples = std::move(shuffled);
  return read;
}

void Shuffler::Upload(EpochCursor start) {
  if (coming_ != start) next_ = {};
  const Examples read = next_.valid() ? next_.get() : Read(start);
  // Bufferfuls differ a little in size. Spare capacity saves a new allocation for each.
  const int32 rows = read.features.NumRows();
  if (rows > features_.NumRows()) {
    features_.Resize(int64{rows} + rows / 16, read.features.NumCols(), kUndefined,
                     kStrideEqualNumCols);
  }
  features_.RowRange(0, rows).CopyFromMat(read.features);
  targets_ = read.targets;
  examples_ = read.examples;
  held_ = start;
}

Shuffler::Run Shuffler::At(int32 epoch, int64 position) {
  const auto offset = static_cast<int32>(position % buffer_frames_);
  if (const EpochCursor start{epoch, position - offset}; start != held_) {
    Upload(start);
    const int64 end = start.second + buffer_frames_;
    coming_ = end < on_disk_.NumFrames() ? EpochCursor{epoch, end} : EpochCursor{epoch + 1, 0};
    if (coming_.first < epochs_) {
      next_ = std::async(std::launch::async, &Shuffler::Read, this, coming_);
    }
  }
  return {{features_.Data(), targets_.Data(), examples_.Data() + offset}, examples_.Dim() - offset};
}

}  // namespace doppio::detail
