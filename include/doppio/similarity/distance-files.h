/// Writing the distances between sequences to a file.
#pragma once

#include <string>

#include "doppio/similarity/sequence-distance.h"

namespace doppio {

/// A name that ends in .npz gets what scipy.sparse.load_npz reads. One in .tsv, or "-" for standard
/// output, gets a header and then a line for each entry: its row (from `first_row`), its column
/// (from 0) and the distance itself. A file appears whole or not at all.
DOPPIO_API void WriteDistances(const std::string& path, const SparseDistances& distances,
                               int32 first_row = 0);

}  // namespace doppio
