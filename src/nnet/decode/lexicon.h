/// A language model that is scored letter by letter, for a search over characters.
#pragma once

#include "doppio/nnet/language-model.h"
#include "nnet/decode/alphabet.h"
#include "nnet/decode/ngrams.h"

namespace doppio::detail {

/// The model's words lie in a trie. Any other word has the probability of <unk> times that of its
/// spelling, by an n-gram model of the known words' letters. Within a word the score looks ahead:
/// it is that of the best unigram that the letters could become, and the word's end corrects it.
class Lexicon {
 public:
  /// A history of words, and the letters of the word that is under way.
  struct State {
    int32 history;
    /// A node of the trie; or outside that, the trie's size plus a state of the letters' model.
    int32 prefix;
  };

  struct Step {
    float log_probability;
    State state;
  };

  /// Throws if the alphabet spells none of the model's words.
  Lexicon(const LanguageModel& model, const Alphabet& alphabet);

  State Start() const { return {words_.Start(), kRoot}; }
  static bool IsWithinWord(State state) { return state.prefix != kRoot; }

  Step AddLetter(State state, int32 token) const;
  Step EndWord(State state) const;
  float EndSentence(State state) const {
    return words_.Next(state.history, Ngrams::kEnd).log_probability;
  }

 private:
  static constexpr int32 kRoot = 0;

  struct Node {
    int32 word = Ngrams::kUnknown;
    int32 letters_state = 0;
    float unseen = 0;     ///< the score of its letters as those of an unseen word
    float lookahead = 0;  ///< the score that its letters have got
  };

  static int32 SymbolOf(int32 token) {
    return token - Alphabet::kFirstLetter + Ngrams::kFirstOrdinary;
  }
  int32 TrieSize() const { return static_cast<int32>(nodes_.size()); }
  /// The state of the letters' model, and what leaving the trie there adds to the score.
  Ngrams::Step Leave(int32 prefix) const;
  void AddWord(int32 word, const std::vector<int32>& symbols);

  LanguageModel model_;
  const Ngrams& words_;
  Ngrams letters_{1};
  float unknown_;  ///< the logarithm of the unigram <unk>
  std::vector<Node> nodes_;
  PairMap children_;
};

}  // namespace doppio::detail
