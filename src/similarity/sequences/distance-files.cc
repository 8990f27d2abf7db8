#include "doppio/similarity/distance-files.h"

#include "similarity/sequences/distance-formats.h"

namespace doppio {

void WriteDistances(const std::string& path, const SparseDistances& distances, int32 first_row) {
  const bool is_npz = detail::IsNpzName(path);
  detail::Output out(detail::FileOrStandard(path));
  is_npz ? detail::WriteSparseNpz(&out, distances) : detail::WriteEdges(&out, distances, first_row);
  out.Close();
}

}  // namespace doppio
