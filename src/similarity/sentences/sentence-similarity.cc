#include "doppio/similarity/sentence-similarity.h"

#include "doppio/runtime/threads.h"
#include "matrix/bodies.h"
#include "runtime/memory/bulk-copier.h"
#include "similarity/sentences/sentence-bands.h"

namespace doppio {

template <class Real, class Space>
void SentenceSimilarity(const Sentences& sentences, const WordTable& words,
                        MatrixOps<Real, Space>* out) {
  const int32 n = sentences.Size();
  detail::CheckSameShape(__func__, "the result", out->View().shape, {n, n});
  DOPPIO_CHECK(std::visit([&](const auto& view) -> const void* { return view.data; }, words.view) !=
                   out->Data(),
               "the result cannot be the table of words");
  detail::SentenceBands<Real> bands(__func__, sentences, words);
  std::optional<detail::BulkCopier> copier;
  if (OnGpu(detail::Device{}) && !OnGpu(Space{})) copier.emplace();
  for (int32 first = 0, rows = bands.Height(); first < n; first += rows) {
    rows = std::min(rows, n - first);
    const auto band = detail::SentenceBand<Real>::Of(out->View(), first, rows);
    if (!copier) {
      bands.Compute(band);
      continue;
    }
    std::vector<detail::BulkCopier::Piece> pieces;
    for (const detail::View<Real>& part : {band.upper, band.lower}) {
      for (int32 r = 0; r < part.shape.rows; ++r) {
        pieces.push_back({part.Row(r), sizeof(Real) * part.shape.cols});
      }
    }
    copier->Download(bands.ComputeApart(first, rows).upper.data, pieces);
  }
}

#define DOPPIO_INSTANTIATE(Real, Space) \
  template void SentenceSimilarity(const Sentences&, const WordTable&, MatrixOps<Real, Space>*);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)
#undef DOPPIO_INSTANTIATE

bool RepaysGpu(const Sentences& sentences) {
  // Starting a GPU takes about as long as a CPU thread needs for this many pairs.
  constexpr double kPairsForEachThread = 2e8;
  return 1.0 * sentences.Size() * sentences.Size() >= kPairsForEachThread * NumThreads();
}

}  // namespace doppio
