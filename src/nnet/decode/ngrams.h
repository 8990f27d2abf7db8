/// Back-off n-gram models over numbered symbols, which are words or letters.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "nnet/decode/pair-map.h"

namespace doppio::detail {

class Input;

/// A trie with a node for each n-gram. A node also serves as a state: the history that it spells.
/// All logarithms are natural.
class Ngrams {
 public:
  enum Symbol : int32 { kUnknown, kStart, kEnd, kFirstOrdinary };
  static constexpr int32 kNoHistory = 0;
  static constexpr int32 kMostOrder = 10;

  struct Node {
    int32 history;  ///< without the last symbol
    int32 symbol;
    int32 suffix;  ///< the longest n-gram that it ends with
    int32 order;
    float log_probability;  ///< NaN until Link, if only longer n-grams have named it
    float backoff;
  };

  struct Step {
    float log_probability;
    int32 state;
  };

  /// By interpolated modified Kneser-Ney smoothing. Each symbol below `symbols` gets a share.
  static Ngrams Estimate(const std::vector<std::vector<int32>>& sentences, int32 symbols,
                         int32 order);

  explicit Ngrams(int32 order) : order_(order) {}

  /// Finds or adds the n-gram, and returns its node.
  int32 Extend(int32 history, int32 symbol);
  Node& operator[](int32 node) { return nodes_[node]; }
  /// Comes after the last Extend. Each symbol must have a unigram.
  void Link();

  int32 Order() const { return order_; }
  const std::vector<Node>& Nodes() const { return nodes_; }
  int32 Start() const { return Next(kNoHistory, kStart).state; }

  Step Next(int32 state, int32 symbol) const {
    for (float backoffs = 0;; state = nodes_[state].suffix) {
      if (const int32 found = arcs_.Find(state, symbol); found != PairMap::kAbsent) {
        const Node& node = nodes_[found];
        return {backoffs + node.log_probability, node.order < order_ ? found : node.suffix};
      }
      backoffs += nodes_[state].backoff;
    }
  }

 private:
  int32 order_;
  std::vector<Node> nodes_ = {Node{}};
  PairMap arcs_;
};

/// Numbers the words, of which the first are those of Ngrams::Symbol.
class Vocabulary {
 public:
  Vocabulary();

  int32 Add(std::string_view word);
  std::optional<int32> Find(std::string_view word) const;
  const std::vector<std::string>& Words() const { return words_; }

 private:
  std::vector<std::string> words_;
  std::unordered_map<std::string, int32> numbers_;
};

struct WordModel {
  Vocabulary vocabulary;
  Ngrams ngrams;
};

WordModel ReadArpa(Input* input);

}  // namespace doppio::detail
