/// Reading sentences, and the vectors and weights of their words, from files.
#pragma once

#include <string>

#include "doppio/matrix/matrix.h"
#include "doppio/similarity/sentence-similarity.h"

namespace doppio {

/// Paths, as `doppio sentsim` takes them. Text may be gzipped.
struct DOPPIO_API SentenceFiles {
  std::string sentences{};  ///< one a line
  std::string vectors{};    ///< word2vec's, or GloVe's text; or else the next two
  std::string wordsim{};    ///< a square .npy array
  std::string vocab{};      ///< a word a line
  std::string weights{};    ///< a .npy vector, in the order of the words; or else
  std::string counts{};     ///< lines of a word and its count, for SIF weights; or else all are 1
  double sif_alpha = 0.001;
  double total_count = 0;  ///< 0 for the sum of the counts
  bool normalize = false;  ///< scales the vectors to length 1, which makes S their cosine
  bool verbatim = false;   ///< splits at white space alone, and keeps the letter case
};

/// Sentences, with the table of the words that they use. Unknown words are dropped.
struct DOPPIO_API SentenceSet {
  Sentences sentences;
  int64 tokens = 0;
  int64 unknown_tokens = 0;
  int32 empty_sentences = 0;
  /// One of these has the table.
  Matrix<float> floats{};
  Matrix<double> doubles{};
  bool has_vectors = false;

  /// It refers to this object.
  WordTable Words() const;
};

DOPPIO_API SentenceSet ReadSentences(const SentenceFiles& files);

}  // namespace doppio
