/// M = A S A^T: for each two sentences, the weighted mean of the similarities of their words. The
/// work is done on the GPU once one is selected, wherever the matrices lie, and until then on the
/// CPU. The arithmetic is that of Real.
#pragma once

#include <variant>
#include <vector>

#include "doppio/matrix/matrix.h"
#include "doppio/similarity/sentences.h"

namespace doppio {

/// The similarities S of the words. It refers to a matrix of either precision, on the host or the
/// device, which must outlive it.
struct DOPPIO_API WordTable {
  /// S itself. If it is not symmetric, the earlier sentence picks its rows.
  template <class Real, class Space>
  static WordTable OfSimilarities(const MatrixOps<Real, Space>& s) {
    return {s.View(), OnGpu(Space{}), false};
  }
  /// A row for each word, and S = E E^T, which is never formed.
  template <class Real, class Space>
  static WordTable OfVectors(const MatrixOps<Real, Space>& e) {
    return {e.View(), OnGpu(Space{}), true};
  }

  std::variant<detail::View<float>, detail::View<double>> view;
  bool on_gpu;
  bool has_vectors;
};

/// `out` is n by n, and becomes exactly symmetric. An empty sentence has 0 against all; one whose
/// weights add up to 0 has NaN against all that are not empty.
template <class Real, class Space>
DOPPIO_API void SentenceSimilarity(const Sentences& sentences, const WordTable& words,
                                   MatrixOps<Real, Space>* out);

/// For each sentence in turn, k others, the most similar first. NaN comes last, and ties go by
/// index.
template <class Real>
struct DOPPIO_API SentenceNeighbors {
  int32 k = 0;
  std::vector<int32> indices;
  std::vector<Real> similarities;
};

/// A top_k above n - 1 counts as that. Memory grows with n and n k, not with n^2.
template <class Real = double>
DOPPIO_API SentenceNeighbors<Real> NearestSentences(const Sentences& sentences,
                                                    const WordTable& words, int32 top_k);

/// Whether comparing all these sentences gains more from a GPU than its start costs, given
/// NumThreads().
DOPPIO_API bool RepaysGpu(const Sentences& sentences);

}  // namespace doppio
