#include "doppio/runtime/threads.h"
#include "kernels/similarity/sentences/keep-best.h"
#include "runtime/memory/free-memory.h"
#include "similarity/sentences/sentence-bands.h"

#include <algorithm>
#include <span>

namespace doppio {

template <class Real>
SentenceNeighbors<Real> NearestSentences(const Sentences& sentences, const WordTable& words,
                                         int32 top_k) {
  using Neighbour = detail::kernels::Neighbour<Real>;
  constexpr int32 kMostRows = 1024;
  DOPPIO_CHECK(top_k > 0, "top_k is {}, but must be above 0", top_k);
  const int32 n = sentences.Size();
  const int32 k = std::min(top_k, n - 1);
  const int64 size = int64{n} * k;
  if (const double bytes = 2.0 * size * sizeof(Neighbour);
      bytes > detail::FreeBytes(detail::Host{})) {
    detail::Fail<OutOfMemoryError>("the {} best of {} sentences would take {}, more than is free",
                                   k, n, detail::DescribeBytes(bytes));
  }
  detail::SentenceBands<Real> bands(__func__, sentences, words);
  if (k == 0) return {};
  const detail::Executor executor(detail::Device{});
  std::vector<Neighbour> best(size, {std::numeric_limits<Real>::quiet_NaN(), INT32_MAX});
  {
    const detail::Array<Neighbour> heaps = executor.Upload(best);
    const auto offer = [&](const detail::View<Real>& block, int32 row, int32 col) {
      if (block.shape.Size() == 0) return;
      executor.Dispatch(
          detail::kernels::KeepBestEngine{},
          detail::kernels::KeepBest<Real>{block, row, col, {heaps.Data(), {n, k}, k}});
    };
    for (int32 first = 0, rows = std::min(bands.Height(), kMostRows); first < n; first += rows) {
      rows = std::min(rows, n - first);
      const detail::SentenceBand<Real> band = bands.ComputeApart(first, rows);
      offer(band.upper, first, first);
      offer(band.lower, first + rows, first);
    }
    const size_t bytes = sizeof(Neighbour) * size;
    executor.Download({best.data(), bytes, heaps.Data(), bytes, bytes, 1});
  }
  SentenceNeighbors<Real> result{k, std::vector<int32>(size), std::vector<Real>(size)};
  detail::ParallelFor(n, [&](int64 row) {
    std::ranges::sort(std::span(best).subspan(row * k, k), &Neighbour::Beats);
    for (int64 i = row * k; i < (row + 1) * k; ++i) {
      result.indices[i] = best[i].index;
      result.similarities[i] = best[i].value;
    }
  });
  return result;
}

template SentenceNeighbors<float> NearestSentences(const Sentences&, const WordTable&, int32);
template SentenceNeighbors<double> NearestSentences(const Sentences&, const WordTable&, int32);

}  // namespace doppio
