/// The file formats of distances: SciPy's sparse matrix, and a list of edges.
#pragma once

#include "doppio/similarity/sequence-distance.h"
#include "io/stream/output.h"

namespace doppio::detail {

/// Whether the name asks for a .npz file. Throws unless it is one that WriteDistances takes.
DOPPIO_INTERNAL bool IsNpzName(const std::string& path);

/// The indices have 64 bits from `wide_from` entries on.
DOPPIO_INTERNAL void WriteSparseNpz(Output* out, const SparseDistances& distances,
                                    int64 wide_from = int64{1} << 31);
DOPPIO_INTERNAL void WriteEdges(Output* out, const SparseDistances& distances, int32 first_row);

}  // namespace doppio::detail
