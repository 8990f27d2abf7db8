/// The input of sentence similarity: which words each sentence has, and their weights.
#pragma once

#include <memory>
#include <vector>

#include "doppio/base/types.h"

namespace doppio {
namespace detail {
struct SentenceTokens;
template <class Real>
class DOPPIO_API SentenceBands;
}  // namespace detail

/// Sentences as weighted bags of words: the sparse matrix A, where A(x, u) is the occurrences of
/// word u in sentence x, times u's weight, over the sum of the weights of x's tokens. Copies share
/// the data.
class DOPPIO_API Sentences {
 public:
  /// Each sentence is a list of indexes into `weights`, and may be empty. There must be one or
  /// more.
  Sentences(const std::vector<std::vector<int32>>& sentences, const std::vector<double>& weights);

  int32 Size() const;
  int32 NumWords() const;

 private:
  template <class Real>
  friend class detail::SentenceBands;

  std::shared_ptr<const detail::SentenceTokens> tokens_;
};

/// Smooth inverse frequency (Arora, Liang and Ma, 2017): alpha / (alpha + count / total), rounded
/// to float as firelang does. A total_count of 0 stands for the sum of the counts.
DOPPIO_API std::vector<double> SifWeights(const std::vector<double>& counts, double alpha = 0.001,
                                          double total_count = 0);

}  // namespace doppio
