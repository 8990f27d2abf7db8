/// Files with something for each word of a vocabulary. Only the words that a text uses are kept, so
/// memory does not grow with the rest.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "doppio/matrix/matrix.h"

namespace doppio::detail {

using WordSet = std::unordered_set<std::string>;

struct KeptWords {
  int64 total = 0;                             ///< in the file, kept or not
  std::vector<int64> indexes;                  ///< of those that are kept, rising
  std::unordered_map<std::string, int32> ids;  ///< among those, by the word in NFC
};

/// word2vec's text or binary form, with its header, or GloVe's text, with none. A repeated word has
/// its first vector.
DOPPIO_INTERNAL Matrix<double> ReadWordVectors(const std::string& path, const WordSet& wanted,
                                               KeptWords* words);

/// A square .npy array, and a file with a word for each of its rows. It goes in one of the two
/// matrices, by its precision.
void ReadWordSimilarities(const std::string& path, const std::string& vocabulary,
                          const WordSet& wanted, KeptWords* words, Matrix<float>* floats,
                          Matrix<double>* doubles);

/// A .npy vector in the order of the vocabulary.
std::vector<double> ReadWordWeights(const std::string& path, const KeptWords& words);

/// Lines of a word and its count, in any order. An absent word counts 0.
std::vector<double> ReadWordCounts(const std::string& path, const KeptWords& words, double* total);

}  // namespace doppio::detail
