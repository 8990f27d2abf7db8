#include "doppio/similarity/sentences.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/check.h"
#include "doppio/matrix/matrix-common.h"
#include "similarity/sentences/sentence-tokens.h"

namespace doppio {
namespace detail {
namespace {

void KeepWordsThatOccur(SentenceTokens* data) {
  std::vector<int32> indexes(data->num_words);
  for (const auto& token : data->tokens) indexes[token.word] = 1;
  if (std::ranges::count(indexes, 1) > data->num_words / 2) return;
  for (int32 word = 0; word < data->num_words; ++word) {
    if (std::exchange(indexes[word], data->kept_words.size()) == 1)
      data->kept_words.push_back(word);
  }
  for (auto& token : data->tokens) token.word = indexes[token.word];
}

}  // namespace
}  // namespace detail

Sentences::Sentences(const std::vector<std::vector<int32>>& sentences,
                     const std::vector<double>& weights) {
  const int32 n = detail::LengthOf("Sentences", sentences.size());
  DOPPIO_CHECK(n > 0, "there are none");
  auto data = std::make_shared<detail::SentenceTokens>();
  data->num_words = detail::LengthOf("Sentences", weights.size());
  std::vector<int32> words;
  for (int32 s = 0; s < n; ++s) {
    double total = 0;
    for (const int32 word : sentences[s]) {
      DOPPIO_CHECK(word >= 0 && word < data->num_words,
                   "sentence {} has the word {}, but there are {} weights", s, word,
                   weights.size());
      total += weights[word];
    }
    words = sentences[s];
    std::ranges::sort(words);
    for (auto at = words.begin(); at != words.end();) {
      const auto end = std::upper_bound(at, words.end(), *at);
      const double share = total == 0 ? std::nan("") : weights[*at] / total;
      data->tokens.push_back({static_cast<double>(end - at) * share, *at});
      at = end;
    }
    data->starts.push_back(std::ssize(data->tokens));
    if (words.empty()) data->empty.push_back(s);
  }
  detail::KeepWordsThatOccur(data.get());
  tokens_ = std::move(data);
}

int32 Sentences::Size() const { return static_cast<int32>(tokens_->starts.size() - 1); }
int32 Sentences::NumWords() const { return tokens_->num_words; }

std::vector<double> SifWeights(const std::vector<double>& counts, double alpha,
                               double total_count) {
  DOPPIO_CHECK(alpha > 0 && std::isfinite(alpha), "alpha is {}, but must be above 0", alpha);
  const double total =
      total_count != 0 ? total_count : std::accumulate(counts.begin(), counts.end(), 0.0);
  std::vector<double> weights;
  for (const double count : counts) {
    DOPPIO_CHECK(count >= 0 && count <= total && total > 0 && std::isfinite(total),
                 "count {} is {}, of a total of {}", weights.size(), count, total);
    weights.push_back(static_cast<float>(alpha / (alpha + count / total)));
  }
  return weights;
}

}  // namespace doppio
