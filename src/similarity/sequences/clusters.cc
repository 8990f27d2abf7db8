#include <numeric>

#include "base/check.h"
#include "doppio/similarity/sequence-distance.h"

namespace doppio {

std::vector<int32> Clusters(const SparseDistances& distances) {
  const int32 n = distances.NumRows();
  DOPPIO_CHECK(n == distances.NumCols(), "the matrix is {}x{}, not square", n, distances.NumCols());
  // A forest in which no row's parent comes after it.
  std::vector<int32> parents(n);
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](int32 i) {
    while (parents[i] != i) i = parents[i] = parents[parents[i]];
    return i;
  };
  const int64* starts = distances.RowStarts();
  const int32* columns = distances.Columns();
  for (int32 r = 0; r < n; ++r) {
    for (int64 at = starts[r]; at < starts[r + 1]; ++at) {
      const int32 a = root(r), b = root(columns[at]);
      parents[std::max(a, b)] = std::min(a, b);
    }
  }
  std::vector<int32> clusters(n);
  for (int32 r = 0, count = 0; r < n; ++r) {
    clusters[r] = parents[r] == r ? count++ : clusters[parents[r]];
  }
  return clusters;
}

}  // namespace doppio
