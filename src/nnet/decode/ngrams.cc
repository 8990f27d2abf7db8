#include "nnet/decode/ngrams.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/check.h"
#include "base/text.h"

namespace doppio::detail {
namespace {

/// What is taken from a count of 0, 1, 2, and 3 or more, for the n-grams of one order.
using Discounts = std::array<double, 4>;

/// From the numbers of n-grams that have the counts 0 to 4.
Discounts DiscountsOf(const std::array<double, 5>& n) {
  constexpr Discounts kForLittleText = {0, 0.5, 1, 1.5};
  const double y = n[1] / (n[1] + 2 * n[2]);
  Discounts discounts{};
  for (int32 count = 1; count <= 3; ++count) {
    const double discount = count - (count + 1) * y * n.at(count + 1) / n.at(count);
    if (!(discount > 0 && discount < count)) return kForLittleText;
    discounts.at(count) = discount;
  }
  return discounts;
}

/// Adds the n-grams. The count of one that no symbol can precede is how often it occurs; that of
/// any other is the number of distinct symbols before it.
std::vector<int64> CountNgrams(const std::vector<std::vector<int32>>& sentences, Ngrams* ngrams) {
  std::vector<int64> counts(ngrams->Nodes().size());
  const int32 start = ngrams->Extend(Ngrams::kNoHistory, Ngrams::kStart);
  std::vector<int32> histories, found;
  for (const std::vector<int32>& sentence : sentences) {
    histories = {Ngrams::kNoHistory, start};
    for (size_t i = 0; i <= sentence.size(); ++i) {
      histories.resize(std::min<size_t>(histories.size(), ngrams->Order()));
      found = {Ngrams::kNoHistory};
      for (const int32 history : histories) {
        const int32 node =
            ngrams->Extend(history, i < sentence.size() ? sentence[i] : Ngrams::kEnd);
        if (node == std::ssize(counts)) {
          counts.push_back(0);
          ++counts[found.back()];
          (*ngrams)[node].suffix = found.back();
        }
        found.push_back(node);
      }
      ++counts[found.back()];
      histories.swap(found);
    }
  }
  return counts;
}

}  // namespace

Ngrams Ngrams::Estimate(const std::vector<std::vector<int32>>& sentences, int32 symbols,
                        int32 order) {
  Ngrams ngrams(order);
  for (int32 symbol = 0; symbol < symbols; ++symbol) ngrams.Extend(kNoHistory, symbol);
  const std::vector<int64> counts = CountNgrams(sentences, &ngrams);
  std::vector<Node>& nodes = ngrams.nodes_;

  std::vector<std::array<double, 5>> with_count(order + 1);
  for (size_t i = 1; i < nodes.size(); ++i) {
    if (counts[i] <= 4) ++with_count[nodes[i].order].at(counts[i]);
  }
  std::vector<Discounts> discounts(order + 1);
  std::ranges::transform(with_count, discounts.begin(), DiscountsOf);
  const auto discount = [&](size_t i) {
    return discounts[nodes[i].order].at(std::min<int64>(counts[i], 3));
  };
  std::vector<double> totals(nodes.size()), taken(nodes.size());  // after each history
  for (size_t i = 1; i < nodes.size(); ++i) {
    totals[nodes[i].history] += static_cast<double>(counts[i]);
    taken[nodes[i].history] += discount(i);
  }

  // By Good and Turing, unseen symbols are together as likely as those that were seen once.
  const double unseen = std::min((with_count[1][1] + 1) / (totals[kNoHistory] + 2), 0.5);
  std::vector<double> probabilities(nodes.size());
  probabilities[kNoHistory] = 1.0 / (symbols - 1);
  for (size_t i = 1; i < nodes.size(); ++i) {  // A suffix comes before what ends with it.
    Node& node = nodes[i];
    const double total = totals[node.history], lower = probabilities[node.suffix];
    double p =
        total == 0
            ? lower
            : (static_cast<double>(counts[i]) - discount(i) + taken[node.history] * lower) / total;
    if (node.order == 1) p = (1 - unseen) * p + (node.symbol == kUnknown ? unseen : 0);
    probabilities[i] = p;
    node.log_probability = static_cast<float>(node.symbol == kStart ? -99 * M_LN10 : std::log(p));
    node.backoff = totals[i] > 0 ? static_cast<float>(std::log(taken[i] / totals[i])) : 0;
  }
  return ngrams;
}

int32 Ngrams::Extend(int32 history, int32 symbol) {
  constexpr size_t kMostNodes = size_t{1} << 30;
  const int32 node = arcs_.Insert(history, symbol, static_cast<int32>(nodes_.size()));
  if (node < std::ssize(nodes_)) return node;
  if (nodes_.size() == kMostNodes) Fail("there are over {} n-grams", kMostNodes);
  nodes_.push_back({history, symbol, kNoHistory, nodes_[history].order + 1, NAN, 0});
  return node;
}

void Ngrams::Link() {
  for (int32 order = 2; order <= order_; ++order) {
    for (Node& node : nodes_) {
      if (node.order != order) continue;
      const Node& history = nodes_[node.history];
      const Step shorter = Next(history.suffix, node.symbol);
      node.suffix = shorter.state;
      if (std::isnan(node.log_probability)) {
        node.log_probability = history.backoff + shorter.log_probability;
      }
    }
  }
}

Vocabulary::Vocabulary() {
  for (const char* word : {"<unk>", "<s>", "</s>"}) Add(word);
  numbers_.insert({{"<UNK>", Ngrams::kUnknown}, {"<S>", Ngrams::kStart}, {"</S>", Ngrams::kEnd}});
}

int32 Vocabulary::Add(std::string_view word) {
  const auto [entry, is_new] = numbers_.try_emplace(Normalized(word), words_.size());
  if (is_new) words_.push_back(entry->first);
  return entry->second;
}

std::optional<int32> Vocabulary::Find(std::string_view word) const {
  const auto entry = numbers_.find(Normalized(word));
  return entry == numbers_.end() ? std::nullopt : std::optional(entry->second);
}

}  // namespace doppio::detail
