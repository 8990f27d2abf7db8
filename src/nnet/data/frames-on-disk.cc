#include "nnet/data/frames-on-disk.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "nnet/components/checks.h"

namespace doppio::detail {

void FramesOnDisk::Add(int32 utterance, const MatrixBase<float>& features,
                       const TargetList& targets) {
  const int32 frames = features.NumRows();
  dim_ = features.NumCols();
  frames_ += frames;
  const int64 start = file_.Size();
  Vector<float> packed(int64{frames} * dim_, kUndefined);
  packed.CopyRowsFromMat(features);
  file_.Append(std::span(packed.Data(), packed.Dim()));
  const Target* next = targets.targets.data();
  for (int32 first = 0; first < frames; first += Piece::kMaxFrames) {
    const int32 count = std::min(Piece::kMaxFrames, frames - first);
    const auto counts = std::span(targets.counts).subspan(first, count);
    const int32 total = std::reduce(counts.begin(), counts.end());
    pieces_.push_back({start + first * (dim_ * int64{sizeof(float)}), file_.Size(), utterance,
                       count, total, first, frames - first - count});
    file_.Append(counts);
    file_.Append(std::span(std::exchange(next, next + total), total));
  }
}

Examples FramesOnDisk::Read(std::span<const int32> pieces, int32 left_context,
                            int32 right_context) const {
  const int32 context = left_context + right_context;
  int64 frames = 0;
  int64 targets = 0;
  for (const int32 i : pieces) frames += pieces_[i].frames, targets += pieces_[i].targets;
  const int64 rows = frames + context * std::ssize(pieces);
  CheckedInt("the number of rows or targets in the shuffle buffer", std::max(rows, targets), 1,
             std::numeric_limits<int32>::max());
  Examples out{Matrix<float>(static_cast<int32>(rows), dim_, kUndefined, kStrideEqualNumCols),
               std::vector<Target>(targets),
               {}};
  out.examples.reserve(frames);

  int32 row = 0;
  int32 target = 0;
  std::vector<int32> counts;
  for (const int32 i : pieces) {
    const Piece& piece = pieces_[i];
    const int32 before = std::min(left_context, piece.before);
    const int32 first = row + left_context - before;
    const int32 stored = before + piece.frames + std::min(right_context, piece.after);
    file_.Read(piece.features_at - before * (dim_ * int64{sizeof(float)}),
               std::span(out.features.RowData(first), int64{stored} * dim_));
    const int32 end = row + piece.frames + context;
    const auto repeat = [&](int32 from, int32 to) {
      std::copy_n(out.features.RowData(from), dim_, out.features.RowData(to));
    };
    for (int32 r = row; r < first; ++r) repeat(first, r);
    for (int32 r = first + stored; r < end; ++r) repeat(r - 1, r);

    counts.resize(piece.frames);
    file_.Read(file_.Read(piece.targets_at, std::span(counts)),
               std::span(out.targets).subspan(target, piece.targets));
    for (const int32 count : counts) {
      out.examples.push_back({row++, std::exchange(target, target + count), count});
    }
    row = end;
  }
  return out;
}

}  // namespace doppio::detail
