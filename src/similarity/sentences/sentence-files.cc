#include "doppio/similarity/sentence-files.h"

#include "base/check.h"
#include "io/text/text-file.h"
#include "similarity/sentences/raw-text.h"
#include "similarity/sentences/word-files.h"

namespace doppio {
namespace detail {
namespace {

RawText ReadRawText(const SentenceFiles& files) {
  Input input(FileOrStandard(files.sentences));
  LineReader in(&input, LineReader::kUtf8);
  RawText text(files.verbatim);
  for (Line line; in.NextLine(&line);) text.Add(line.text);
  if (text.IsEmpty()) Fail("{}: has no sentences", in.Name());
  return text;
}

std::vector<double> WeightsFrom(const SentenceFiles& files, const KeptWords& words) {
  if (!files.weights.empty()) return ReadWordWeights(files.weights, words);
  if (files.counts.empty()) return std::vector<double>(words.indexes.size(), 1);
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
  detail::RawText text = detail::ReadRawText(files);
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
