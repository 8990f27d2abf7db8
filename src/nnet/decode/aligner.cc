#include "nnet/decode/aligner.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"

namespace doppio::detail {

Aligner::Aligner(std::vector<int32> tokens, int32 frames, int64 most_cells)
    : tokens_(std::move(tokens)),
      needed_(2 * tokens_.size() + 1),
      frames_(frames),
      widest_(static_cast<int32>(std::max<int64>(most_cells / std::max(frames, 1), 1024))) {
  for (int64 i = std::ssize(tokens_) - 1; i >= 0; --i) {
    const bool repeats = i + 1 < std::ssize(tokens_) && tokens_[i + 1] == tokens_[i];
    needed_[2 * i + 1] = needed_[2 * i + 2] + (repeats ? 1 : 0);
    needed_[2 * i] = needed_[2 * i + 1] + 1;
  }
  if (needed_[0] <= frames) return;
  Fail("the transcript is too long for its audio: it needs {} output frames, and there are {}",
       needed_[0], frames);
}

void Aligner::Advance(const float* row, int32 classes) {
  const int32 frames_left = frames_ - 1 - static_cast<int32>(moves_.size());
  const int32 old_end = low_ + static_cast<int32>(scores_.size());
  const auto before = [&](int32 s) {
    return s >= low_ && s < old_end ? scores_[s - low_] : -HUGE_VAL;
  };
  const float any_letter = *std::max_element(row + Alphabet::kFirstLetter, row + classes);
  int32 low = low_;
  while (needed_[low] > frames_left) ++low;
  const int32 end = std::min(old_end + 2, static_cast<int32>(needed_.size()));
  next_.resize(end - low);
  std::vector<uint8> moves(end - low);
  for (int32 s = low; s < end; ++s) {
    const int32 token = s % 2 == 1 ? tokens_[s / 2] : Alphabet::kBlank;
    const int32 farthest = s % 2 == 1 && s > 1 && tokens_[s / 2 - 1] != token ? 2 : 1;
    uint8& best = moves[s - low];
    for (int32 move = 1; move <= farthest; ++move) {
      if (before(s - move) > before(s - best)) best = static_cast<uint8>(move);
    }
    next_[s - low] = before(s - best) + (token == kAnyLetter ? any_letter : row[token]);
  }
  moves_.emplace_back(low, std::move(moves));
  auto first = next_.begin(), last = next_.end() - 1;
  while (last - first >= widest_) *first < *last ? ++first : --last;
  low_ = low + static_cast<int32>(first - next_.begin());
  scores_.assign(first, last + 1);
}

void Aligner::Accept(const MatrixBase<float>& outputs) {
  for (int32 t = 0; t < outputs.NumRows(); ++t) Advance(outputs.RowData(t), outputs.NumCols());
}

std::vector<Emission> Aligner::Path() const {
  std::vector<Emission> path(tokens_.size());
  auto state = low_ + static_cast<int32>(std::ranges::max_element(scores_) - scores_.begin());
  for (int32 t = frames_ - 1; t >= 0; --t) {
    if (state % 2 == 1) path[state / 2] = {tokens_[state / 2], t};
    state -= moves_[t].second[state - moves_[t].first];
  }
  return path;
}

}  // namespace doppio::detail
