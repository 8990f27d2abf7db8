#include "nnet/decode/piecewise-decoder.h"

#include <algorithm>

#include "nnet/decode/beam-search.h"

namespace doppio::detail {

PiecewiseDecoder::PiecewiseDecoder(int32 frames, double frames_per_second, DecodeSentence decode)
    : frames_(frames),
      longest_(static_cast<int32>(36 * frames_per_second)),
      pause_(std::max(static_cast<int32>(0.7 * frames_per_second), 2)),
      decode_(std::move(decode)) {}

int32 PiecewiseDecoder::FindCut(const MatrixBase<float>& rows, bool are_last) const {
  int32 cut = rows.NumRows(), widest = 0;
  std::optional<int32> last_letter, space;
  for (const auto [token, frame] : BestPath(rows)) {
    if (token == Alphabet::kSpace) {
      space = frame;
      continue;
    }
    const int32 gap = frame - last_letter.value_or(frame);
    if (gap > widest && (space || gap >= 2 * pause_)) {
      widest = gap;
      cut = std::max(frame - gap / 2, space.value_or(0) + 1);
      if (gap >= pause_) return cut;
    }
    last_letter = frame;
    space.reset();
  }
  if (are_last) return rows.NumRows();
  // A pause that lasts to the end of the rows is cut before the next word can have begun.
  const int32 silent = rows.NumRows() - last_letter.value_or(0);
  return silent >= 2 * pause_ ? rows.NumRows() - pause_ : cut;
}

void PiecewiseDecoder::Accept(const MatrixBase<float>& outputs) {
  const int32 kept = waiting_.NumRows(), cols = outputs.NumCols();
  waiting_.Resize(kept + outputs.NumRows(), cols, kCopyData);
  waiting_.RowRange(kept, outputs.NumRows()).CopyFromMat(outputs);
  const bool has_all = done_ + waiting_.NumRows() == frames_;
  int32 first = 0;
  for (int32 left = waiting_.NumRows(); left >= (has_all ? 1 : longest_);) {
    int32 count = std::min(left, longest_);
    if (frames_ > longest_) {
      count = FindCut(waiting_.RowRange(first, count), done_ + count == frames_);
    }
    for (const auto [token, frame] : decode_(waiting_.RowRange(first, count))) {
      path_.push_back({token, done_ + frame});
    }
    done_ += count;
    if (!path_.empty() && path_.back().token != Alphabet::kSpace) {
      path_.push_back({Alphabet::kSpace, path_.back().frame + 1});
    }
    first += count;
    left -= count;
  }
  if (first == 0) return;
  waiting_ = first == waiting_.NumRows()
                 ? Matrix<float>()
                 : Matrix<float>(waiting_.RowRange(first, waiting_.NumRows() - first));
}

}  // namespace doppio::detail
