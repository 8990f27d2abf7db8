#include "doppio/similarity/packed-bits.h"

#include "kernels/similarity/sequences/packed-bits.h"
#include "matrix/bodies.h"

namespace doppio {

template <class Real, class Space>
void PairwiseHamming(const detail::Given<detail::List<uint64, Space>>& a,
                     const detail::Given<detail::List<uint64, Space>>& b, int32 words,
                     MatrixOps<Real, Space>* out) {
  constexpr int32 kMostWords = (1 << 24) / 64;  // A float holds every count up to there.
  DOPPIO_CHECK(words > 0 && words <= kMostWords, "a row has {} words, which is not from 1 to {}",
               words, kMostWords);
  const auto [rows, cols] = out->View().shape;
  if (rows == 0 && (a.Dim() <= 0 || b.Dim() <= 0)) return;
  for (const auto& [name, size, count] : {std::tuple{"a", a.Dim(), rows}, {"b", b.Dim(), cols}}) {
    DOPPIO_CHECK(size < 0 || size == int64{count} * words,
                 "the result is {}x{} and a row has {} words, but {} has {}", rows, cols, words,
                 name, size);
  }
  using Op = kernels::CountDifferingBits<Real>;
  kernels::ForEach(Space{}, Op{a.Data(), b.Data(), words, out->View()},
                   {static_cast<int32>(detail::CeilDiv(rows, Op::kRows)), cols});
}

#define DOPPIO_INSTANTIATE(Real, Space)                                    \
  template void PairwiseHamming(const detail::List<uint64, Space>&,        \
                                const detail::List<uint64, Space>&, int32, \
                                MatrixOps<Real, Space>*);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)
#undef DOPPIO_INSTANTIATE

}  // namespace doppio
