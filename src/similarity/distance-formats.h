#pragma once

#include "doppio/io/output.h"
#include "doppio/similarity/sequence-distance.h"

namespace doppio::detail {

/// Throws unless the name is one that WriteDistances takes.
bool IsNpzName(const std::string& path);

/// The indices have 64 bits from `wide_from` entries on.
void WriteSparseNpz(Output* out, const SparseDistances& distances,
                    int64 wide_from = int64{1} << 31);
void WriteEdges(Output* out, const SparseDistances& distances, int32 first_row);

}  // namespace doppio::detail
