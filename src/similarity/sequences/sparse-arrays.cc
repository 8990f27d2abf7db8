#include "similarity/sequences/sparse-arrays.h"

#include "base/check.h"
#include "doppio/similarity/sequence-distance.h"
#include "runtime/memory/free-memory.h"

namespace doppio {

void detail::Allowance::Refuse(double entries) const {
  Fail<OutOfMemoryError>(
      "the result would have about {:.2g} entries and take {}, but there is room for {}; lower the "
      "cutoff, drop repeated sequences, or compute a shard of the rows at a time",
      entries, DescribeBytes(entries * SparseArrays::kEntryBytes),
      DescribeBytes(Larger<int64>(bytes, 0)));
}

SparseDistances::SparseDistances(std::shared_ptr<const detail::SparseArrays> arrays)
    : arrays_(std::move(arrays)) {}

int32 SparseDistances::NumRows() const { return arrays_->Rows(); }
int32 SparseDistances::NumCols() const { return arrays_->cols; }
int64 SparseDistances::NumEntries() const { return arrays_->Entries(); }
const int64* SparseDistances::RowStarts() const { return arrays_->starts.data(); }
const int32* SparseDistances::Columns() const { return arrays_->columns.Data(); }
const uint16* SparseDistances::Values() const { return arrays_->values.Data(); }

}  // namespace doppio
