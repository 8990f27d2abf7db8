/// Running a search, and collecting its hits into a sparse matrix.
#pragma once

#include "similarity/sequences/searcher.h"
#include "similarity/sequences/sparse-arrays.h"

namespace doppio::detail {

/// Searches for the rows, and appends each one's hits among the distinct columns to `out`. It goes
/// a tile of rows at a time, sized by the hits so far; one that has too many is done again in
/// parts.
void CollectHits(const Searcher& searcher, std::span<const kernels::Row> rows,
                 std::optional<int64> tile_hits, const Allowance& allowance, SparseArrays* out);

}  // namespace doppio::detail
