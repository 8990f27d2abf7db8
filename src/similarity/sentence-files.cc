#include "doppio/similarity/sentence-files.h"

#include "doppio/base/check.h"
#include "doppio/base/text.h"
#include "doppio/io/text-input.h"
#include "doppio/similarity/tokenizer.h"
#include "doppio/similarity/word-files.h"

namespace doppio {
namespace detail {
namespace {

constexpr std::string_view kUnknownWord = "<unk>", kNoBreakSpace = "\u00A0";

/// Text split at white space, before the vocabulary is known.
class RawText {
 public:
  RawText(const std::string& path, bool verbatim) : verbatim_(verbatim) {
    TextInput in(path);
    std::unordered_map<std::string, int32> known[2];
    for (std::string line; in.NextLine(&line);) {
      for (size_t at = 0; !verbatim && (at = line.find(kNoBreakSpace, at)) != line.npos;) {
        line.replace(at, kNoBreakSpace.size(), kNoBreakSpace.size(), ' ');
      }
      const std::vector<std::string_view> words = Split(line);
      std::vector<int32>& own = lines_.emplace_back();
      for (size_t i = 0; i < words.size(); ++i) {
        const bool ends =
            i + 1 == words.size() || (words[i + 1][0] >= 'A' && words[i + 1][0] <= 'Z');
        const auto [entry, is_new] = known[ends].emplace(words[i], words_.size());
        if (is_new) words_.push_back({entry->first, ends});
        own.push_back(entry->second);
      }
    }
    if (lines_.empty()) Fail("{}: has no sentences", in.Name());
  }

  /// All that Resolve may look up.
  WordSet Spellings() const {
    WordSet all;
    for (const RawWord& word : words_) {
      Resolve(word, [&](const std::string& spelling) { return all.insert(spelling), -1; });
    }
    return all;
  }

  /// The ids of each line's tokens, with -1 for the unknown.
  std::vector<std::vector<int32>> Ids(const KeptWords& vocabulary) && {
    std::vector<std::vector<int32>> meanings;
    meanings.reserve(words_.size());
    for (const RawWord& word : words_) {
      meanings.push_back(Resolve(word, [&](const std::string& spelling) {
        const auto found = vocabulary.ids.find(spelling);
        return found == vocabulary.ids.end() ? -1 : found->second;
      }));
    }
    for (std::vector<int32>& line : lines_) {
      for (const int32 word : std::exchange(line, {})) {
        line.insert(line.end(), meanings[word].begin(), meanings[word].end());
      }
    }
    return std::move(lines_);
  }

 private:
  struct RawWord {
    std::string text;
    bool ends_sentence;
  };

  /// Tries the word as it is, in lower case, and then in pieces.
  template <class Find>
  std::vector<int32> Resolve(const RawWord& word, Find find) const {
    if (word.text == kUnknownWord) return {-1};
    if (verbatim_) return {find(word.text)};
    const auto in_any_case = [&](const std::string& text) {
      const int32 id = find(text);
      return id >= 0 ? id : find(LowerCaseText(text));
    };
    if (const int32 id = in_any_case(word.text); id >= 0) return {id};
    std::vector<int32> ids;
    for (const std::string& piece : SplitPunctuation(word.text, word.ends_sentence)) {
      ids.push_back(in_any_case(piece));
    }
    return ids;
  }

  bool verbatim_;
  std::vector<RawWord> words_;
  std::vector<std::vector<int32>> lines_;
};

std::vector<double> WeightsFrom(const SentenceFiles& files, const KeptWords& words) {
  if (!files.weights.empty()) return ReadWordWeights(files.weights, words);
  if (files.counts.empty()) return std::vector<double>(words.places.size(), 1);
  double total = 0;
  const std::vector<double> counts = ReadWordCounts(files.counts, words, &total);
  if (files.total_count != 0 && !(files.total_count >= total)) {
    Fail("{}: the counts add up to {}, which is above the total of {}", files.counts, total,
         files.total_count);
  }
  if (!counts.empty() && std::ranges::max(counts) == 0) {
    Fail("{}: counts none of the words in {}", files.counts, files.sentences);
  }
  return SifWeights(counts, files.sif_alpha, std::max(total, files.total_count));
}

}  // namespace
}  // namespace detail

WordTable SentenceSet::Words() const {
  WordTable table =
      floats.NumRows() > 0 ? WordTable::OfSimilarities(floats) : WordTable::OfSimilarities(doubles);
  table.has_vectors = has_vectors;
  return table;
}

SentenceSet ReadSentences(const SentenceFiles& files) {
  const bool has_vectors = !files.vectors.empty();
  if (has_vectors == !files.wordsim.empty() || files.wordsim.empty() != files.vocab.empty()) {
    detail::Fail(
        "name either the word vectors, or both the word similarities and their vocabulary");
  }
  if (!files.weights.empty() && !files.counts.empty())
    detail::Fail("name weights or counts, not both");
  if (files.normalize && !has_vectors) detail::Fail("only word vectors can be normalised");
  detail::RawText text(files.sentences, files.verbatim);
  detail::KeptWords words;
  Matrix<float> floats;
  Matrix<double> doubles;
  if (has_vectors) {
    doubles = detail::ReadWordVectors(files.vectors, text.Spellings(), &words);
  } else {
    detail::ReadWordSimilarities(files.wordsim, files.vocab, text.Spellings(), &words, &floats,
                                 &doubles);
  }
  for (int32 r = 0; files.normalize && r < doubles.NumRows(); ++r) {
    if (const double norm = doubles.Row(r).Norm(2); norm > 0) doubles.Row(r).Scale(1 / norm);
  }
  std::vector<std::vector<int32>> ids = std::move(text).Ids(words);
  int64 tokens = 0, unknown = 0;
  int32 empty = 0;
  for (std::vector<int32>& sentence : ids) {
    tokens += std::ssize(sentence);
    unknown += std::erase(sentence, -1);
    empty += sentence.empty();
  }
  return {Sentences(ids, detail::WeightsFrom(files, words)),
          tokens,
          unknown,
          empty,
          std::move(floats),
          std::move(doubles),
          has_vectors};
}

}  // namespace doppio
