#include "nnet/data/shuffler.h"

#include <algorithm>

#include "doppio/base/random.h"

namespace doppio::detail {

Shuffler::Shuffler(const FramesOnDisk& on_disk, const Nnet& nnet, int32 buffer_chunks, int32 epochs,
                   uint64 seed, ChunkShape shape)
    : on_disk_(on_disk),
      left_context_(nnet.LeftContext()),
      right_context_(nnet.RightContext() + shape.frames - 1),
      shape_(shape),
      buffer_chunks_(buffer_chunks),
      epochs_(epochs),
      seed_(seed) {
  for (int32 piece = 0; piece < std::ssize(on_disk.Pieces()); ++piece) chunks_ += ChunksOf(piece);
}

std::vector<Example> Shuffler::CutIntoChunks(std::span<const int32> pieces, const Example* frames,
                                             int32 epoch) const {
  std::vector<Example> outputs;
  for (const int32 piece : pieces) {
    const int32 count = on_disk_.Pieces()[piece].frames;
    for (int32 own = 0; own < count; own += shape_.frames) {
      const int32 start = std::max(std::min(own, count - shape_.frames), 0);
      for (int32 t = start + epoch % shape_.stride; t < start + shape_.frames; t += shape_.stride) {
        outputs.push_back(t >= own && t < count ? frames[t] : Example{frames[0].row + t, 0, 0});
      }
    }
    frames += count;
  }
  return outputs;
}

Examples Shuffler::Read(EpochCursor start) {
  const auto [epoch, position] = start;
  const uint64 seed = RandomStream{seed_, 0}.At(epoch).low;
  if (std::exchange(ordered_epoch_, epoch) != epoch) {
    order_ = RandomPermutation(static_cast<int32>(on_disk_.Pieces().size()), {seed, 0});
    ends_.clear();
    int64 end = 0;
    for (const int32 piece : order_) ends_.push_back(end += ChunksOf(piece));
  }
  // A piece that straddles two bufferfuls is read for both.
  const int64 count = std::min<int64>(buffer_chunks_, chunks_ - position);
  const auto first = std::ranges::upper_bound(ends_, position) - ends_.begin();
  const auto last = std::ranges::lower_bound(ends_, position + count) - ends_.begin();
  const auto pieces = std::span(order_).subspan(first, last + 1 - first);
  Examples read = on_disk_.Read(pieces, left_context_, right_context_);
  const std::vector<Example> outputs = CutIntoChunks(pieces, read.examples.data(), epoch);
  const int32 each = shape_.Outputs();
  const int64 passed = position - (first == 0 ? 0 : ends_[first - 1]);
  std::vector<Example> shuffled;
  shuffled.reserve(count * each);
  const RandomStream random{seed, 1 + static_cast<uint64>(position)};
  for (const int32 i : RandomPermutation(static_cast<int32>(count), random)) {
    std::copy_n(outputs.begin() + (passed + i) * each, each, std::back_inserter(shuffled));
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
  const auto offset = static_cast<int32>(position % buffer_chunks_);
  if (const EpochCursor start{epoch, position - offset}; start != held_) {
    Upload(start);
    const int64 end = start.second + buffer_chunks_;
    coming_ = end < chunks_ ? EpochCursor{epoch, end} : EpochCursor{epoch + 1, 0};
    if (coming_.first < epochs_) {
      next_ = std::async(std::launch::async, &Shuffler::Read, this, coming_);
    }
  }
  const int32 each = shape_.Outputs();
  return {{features_.Data(), targets_.Data(), examples_.Data() + int64{offset} * each},
          examples_.Dim() / each - offset};
}

}  // namespace doppio::detail
