#include "doppio/kernels/overlap.h"

#include <algorithm>

#include "base/check.h"

namespace doppio::detail {
namespace {

/// Whether the run of bytes from `begin` to before `end` has one of a's.
bool RunMeets(uintptr_t begin, uintptr_t end, const Extent& a) {
  begin = std::max(begin, a.begin);
  if (begin >= std::min(end, a.end)) return false;
  const size_t distance = begin - a.begin;
  const size_t within_row = distance < a.pitch ? distance : distance % a.pitch;
  // Else it starts in a gap, and must reach the row after that.
  return within_row < a.row_bytes || end > begin - within_row + a.pitch;
}

}  // namespace

bool RowsMeet(Extent a, Extent b) {
  if (a.pitch == b.pitch) {  // The later one's rows all lie alike among those of the other.
    const auto& [earlier, later] = a.begin < b.begin ? std::tie(a, b) : std::tie(b, a);
    return RunMeets(later.begin, later.begin + later.row_bytes, earlier);
  }
  const bool a_has_fewer = (a.end - a.begin) / a.pitch < (b.end - b.begin) / b.pitch;
  const auto& [few, many] = a_has_fewer ? std::tie(a, b) : std::tie(b, a);
  for (uintptr_t row = few.begin; row < few.end; row += few.pitch) {
    if (RunMeets(row, row + few.row_bytes, many)) return true;
  }
  return false;
}

bool AnyOverlap(std::vector<Extent> extents) {
  std::ranges::sort(extents, {}, &Extent::begin);
  for (auto a = extents.begin(); a != extents.end(); ++a) {
    for (auto b = a + 1; b != extents.end() && b->begin < a->end; ++b) {
      if (Overlap(*a, *b)) return true;
    }
  }
  return false;
}

void CheckDisjoint(const char* call, std::vector<Extent> destinations) {
  if (AnyOverlap(std::move(destinations))) Fail("{}: two of its outputs overlap", call);
}

void FailOverlappingRows(Shape shape, int64 stride) {
  Fail("cannot write to a view whose rows overlap: it is {}x{}, with the stride {}", shape.rows,
       shape.cols, stride);
}

}  // namespace doppio::detail
