/// Hamming distances between all pairs of bit strings.
#pragma once

#include "doppio/matrix/matrix.h"

namespace doppio {

/// out(i, j) is the number of bits in which row i of `a` differs from row j of `b`. Each is a
/// std::vector or, for a CuMatrix, a CuArray, with rows of `words` words and no gaps. Spare bits
/// must be the same in all rows.
template <class Real, class Space>
DOPPIO_API void PairwiseHamming(const detail::Given<detail::List<uint64, Space>>& a,
                                const detail::Given<detail::List<uint64, Space>>& b, int32 words,
                                MatrixOps<Real, Space>* out);

}  // namespace doppio
