#include "nnet/decode/lexicon.h"

#include <algorithm>

#include "base/check.h"

namespace doppio::detail {

Lexicon::Lexicon(const LanguageModel& model, const Alphabet& alphabet)
    : model_(model),
      words_(model.Tables().ngrams),
      unknown_(words_.Next(Ngrams::kNoHistory, Ngrams::kUnknown).log_probability) {
  constexpr int32 kLettersOrder = 5;
  // A net's misspellings are far more common than words that are truly new.
  constexpr float kUnseenPenalty = 5;
  const std::vector<std::string>& vocabulary = model.Tables().vocabulary.Words();
  std::vector<int32> words;
  std::vector<std::vector<int32>> spellings;
  for (int32 word = Ngrams::kFirstOrdinary; word < std::ssize(vocabulary); ++word) {
    std::optional<std::vector<int32>> tokens = alphabet.Spell(vocabulary[word]);
    if (!tokens) continue;
    std::ranges::transform(*tokens, tokens->begin(), SymbolOf);
    words.push_back(word);
    spellings.push_back(std::move(*tokens));
  }
  if (words.empty()) Fail("the recogniser's characters spell none of the language model's words");
  letters_ = Ngrams::Estimate(spellings, SymbolOf(alphabet.Size()), kLettersOrder);
  nodes_.push_back({.letters_state = letters_.Start(), .unseen = unknown_ - kUnseenPenalty});
  for (size_t i = 0; i < words.size(); ++i) AddWord(words[i], spellings[i]);
}

void Lexicon::AddWord(int32 word, const std::vector<int32>& symbols) {
  const auto unigram = [&](int32 of) {
    return words_.Next(Ngrams::kNoHistory, of).log_probability;
  };
  const float own = unigram(word);
  int32 at = kRoot;
  for (const int32 symbol : symbols) {
    const int32 child = children_.Insert(at, symbol, TrieSize());
    if (child == TrieSize()) {
      const Ngrams::Step step = letters_.Next(nodes_[at].letters_state, symbol);
      const float unseen = nodes_[at].unseen + step.log_probability;
      nodes_.push_back({Ngrams::kUnknown, step.state, unseen, unseen});
    }
    at = child;
    nodes_[at].lookahead = std::max(nodes_[at].lookahead, own);
  }
  // Words that differ only in case may have one spelling.
  if (nodes_[at].word == Ngrams::kUnknown || own > unigram(nodes_[at].word)) nodes_[at].word = word;
}

Ngrams::Step Lexicon::Leave(int32 prefix) const {
  if (prefix >= TrieSize()) return {0, prefix - TrieSize()};
  const Node& node = nodes_[prefix];
  return {node.unseen - node.lookahead, node.letters_state};
}

Lexicon::Step Lexicon::AddLetter(State state, int32 token) const {
  const int32 child =
      state.prefix < TrieSize() ? children_.Find(state.prefix, SymbolOf(token)) : PairMap::kAbsent;
  if (child != PairMap::kAbsent) {
    return {nodes_[child].lookahead - nodes_[state.prefix].lookahead, {state.history, child}};
  }
  const Ngrams::Step left = Leave(state.prefix);
  const Ngrams::Step letter = letters_.Next(left.state, SymbolOf(token));
  return {left.log_probability + letter.log_probability,
          {state.history, TrieSize() + letter.state}};
}

Lexicon::Step Lexicon::EndWord(State state) const {
  const int32 word = state.prefix < TrieSize() ? nodes_[state.prefix].word : Ngrams::kUnknown;
  const Ngrams::Step step = words_.Next(state.history, word);
  if (word != Ngrams::kUnknown) {
    return {step.log_probability - nodes_[state.prefix].lookahead, {step.state, kRoot}};
  }
  const Ngrams::Step left = Leave(state.prefix);
  const float spelling =
      left.log_probability + letters_.Next(left.state, Ngrams::kEnd).log_probability;
  return {step.log_probability - unknown_ + spelling, {step.state, kRoot}};
}

}  // namespace doppio::detail
