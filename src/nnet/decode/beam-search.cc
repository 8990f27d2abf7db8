#include "nnet/decode/beam-search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace doppio::detail {
namespace {

class Search {
 public:
  Search(const Lexicon& lexicon, const SearchOptions& options, int32 tokens)
      : lexicon_(lexicon),
        options_(options),
        margin_(12 * std::max(2 * options.lm_weight, 1.0F)),
        likely_(tokens - 1),
        beam_{{lexicon.Start(), Alphabet::kBlank, 0, kNoLink, 0}} {}

  void Advance(const float* row, int32 frame) {
    const int32 tried = ChooseTokens(row);
    next_.clear();
    states_.Clear();
    places_.Clear();
    cutoff_ = -INFINITY;
    for (const Hypothesis& from : beam_) {
      Add({from.state, Alphabet::kBlank, from.score + row[Alphabet::kBlank], from.link});
      if (from.last != Alphabet::kBlank) {
        Add({from.state, from.last, from.score + row[from.last], from.link});
      }
      for (const int32 token : std::span(likely_).first(tried)) {
        const float score = from.score + row[token];
        if (score + std::max(options_.word_bonus, 0.0F) < cutoff_) break;
        if (token != from.last) Emit(from, token, score);
      }
    }
    Prune(frame);
  }

  std::vector<Emission> Finish() const {
    const auto final_score = [&](const Hypothesis& each) {
      const Lexicon::Step step = EndWord(each.state);
      return each.score + step.log_probability +
             options_.lm_weight * lexicon_.EndSentence(step.state);
    };
    std::vector<Emission> path;
    for (int32 link = std::ranges::max(beam_, {}, final_score).link; link != kNoLink;
         link = links_[link].before) {
      path.push_back(links_[link].emission);
    }
    std::ranges::reverse(path);
    return path;
  }

 private:
  static constexpr int32 kNoLink = -1;

  struct Link {
    Emission emission;
    int32 before;
  };

  struct Hypothesis {
    Lexicon::State state;
    int32 last;  ///< the token of its latest frame
    float score;
    int32 link;              ///< of its best path
    float best_score = 0;    ///< of that path
    bool emits_now = false;  ///< whether that path has a new token, which has no link yet
  };

  /// Puts the tokens that are worth trying first, the most probable at the front, and counts them.
  int32 ChooseTokens(const float* row) {
    constexpr int32 kMostTokens = 16;
    std::iota(likely_.begin(), likely_.end(), int32{Alphabet::kSpace});
    const float least = *std::max_element(row, row + likely_.size() + 1) - margin_;
    const auto end = std::remove_if(likely_.begin(), likely_.end(),
                                    [&](int32 token) { return row[token] < least; });
    const auto count = std::min(static_cast<int32>(end - likely_.begin()), kMostTokens);
    std::partial_sort(likely_.begin(), likely_.begin() + count, end,
                      [&](int32 a, int32 b) { return row[a] > row[b]; });
    return count;
  }

  /// With the weight and the bonus. Between words it changes nothing.
  Lexicon::Step EndWord(Lexicon::State state) const {
    if (!Lexicon::IsWithinWord(state)) return {0, state};
    const Lexicon::Step step = lexicon_.EndWord(state);
    return {options_.lm_weight * step.log_probability + options_.word_bonus, step.state};
  }

  void Emit(const Hypothesis& from, int32 token, float score) {
    const bool is_space = token == Alphabet::kSpace;
    const Lexicon::Step step =
        is_space ? EndWord(from.state) : lexicon_.AddLetter(from.state, token);
    score += (is_space ? 1 : options_.lm_weight) * step.log_probability;
    Add({step.state, token, score, from.link, 0, true});
  }

  void Add(Hypothesis added) {
    if (added.score < cutoff_) return;
    cutoff_ = std::max(cutoff_, added.score - margin_);
    added.best_score = added.score;
    const auto count = static_cast<int32>(next_.size());
    const int32 state = states_.Insert(added.state.history, added.state.prefix, count);
    const int32 place = places_.Insert(state, added.last, count);
    if (place == count) return next_.push_back(added);
    Hypothesis& old = next_[place];
    const float sum =
        std::max(old.score, added.score) + std::log1p(std::exp(-std::abs(old.score - added.score)));
    if (added.best_score > old.best_score) old = added;
    old.score = sum;
  }

  void Prune(int32 frame) {
    std::erase_if(next_, [&](const Hypothesis& each) { return each.score < cutoff_; });
    if (std::ssize(next_) > options_.beam) {
      std::ranges::nth_element(next_, next_.begin() + options_.beam, std::greater(),
                               &Hypothesis::score);
      next_.resize(options_.beam);
    }
    // With the best first, the next frame's cutoff is tight from its start.
    std::swap(next_.front(), *std::ranges::max_element(next_, {}, &Hypothesis::score));
    for (const float best = next_.front().score; Hypothesis & each : next_) {
      each.score -= best;
      if (!each.emits_now) continue;
      links_.push_back({{each.last, frame}, each.link});
      each.link = static_cast<int32>(links_.size()) - 1;
    }
    beam_.swap(next_);
  }

  const Lexicon& lexicon_;
  SearchOptions options_;
  float margin_;  ///< how far behind the best a hypothesis may be
  float cutoff_ = 0;
  std::vector<int32> likely_;
  std::vector<Hypothesis> beam_;
  std::vector<Hypothesis> next_;
  PairMap states_;  ///< numbers those of next_
  PairMap places_;  ///< in next_, by such a number and the last token
  std::vector<Link> links_;
};

}  // namespace

std::vector<Emission> BestPath(const MatrixBase<float>& outputs) {
  std::vector<Emission> path;
  for (int32 t = 0, last = Alphabet::kBlank; t < outputs.NumRows(); ++t) {
    const float* row = outputs.RowData(t);
    const auto token = static_cast<int32>(std::max_element(row, row + outputs.NumCols()) - row);
    if (std::exchange(last, token) != token && token != Alphabet::kBlank)
      path.push_back({token, t});
  }
  return path;
}

std::vector<Emission> BeamSearch(const MatrixBase<float>& outputs, const Lexicon& lexicon,
                                 const SearchOptions& options) {
  if (outputs.NumRows() == 0) return {};
  Search search(lexicon, options, outputs.NumCols());
  for (int32 t = 0; t < outputs.NumRows(); ++t) search.Advance(outputs.RowData(t), t);
  return search.Finish();
}

}  // namespace doppio::detail
