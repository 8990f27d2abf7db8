#include "similarity/sequences/repeats.h"

#include <bit>
#include <numeric>

#include "doppio/runtime/threads.h"
#include "kernels/sort.h"

namespace doppio::detail {

Repeats::Repeats(const Distinct& rows, const Distinct& columns) : rows_(rows) {
  if (!columns.has_repeats) return;
  const int32* row_indexes = columns.row_indexes.Data();
  const auto first_of = [&](int32 c) { return columns.Rows()[row_indexes[c]].number; };
  starts_.resize(columns.ListSize() + 1);
  for (int32 c = 0; c < columns.ListSize(); ++c) {
    if (row_indexes[c] >= 0) ++starts_[first_of(c)];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  members_.resize(starts_.back());
  for (int32 c = columns.ListSize() - 1; c >= 0; --c) {
    if (row_indexes[c] >= 0) members_[--starts_[first_of(c)]] = c;
  }
}

int64 Repeats::FullSize(const SparseArrays& hits, int32 row) const {
  if (starts_.empty()) return hits.starts[row + 1] - hits.starts[row];
  int64 size = 0;
  for (int64 at = hits.starts[row]; at < hits.starts[row + 1]; ++at) {
    const int32 column = hits.columns.Data()[at];
    size += starts_[column + 1] - starts_[column];
  }
  return size;
}

void Repeats::ExpandRow(const SparseArrays& hits, int32 row, std::vector<uint64>* scratch,
                        SparseArrays* out) const {
  const int32 number = rows_.Rows()[row].number;
  const int64 to = out->starts[number];
  const auto size = static_cast<int32>(out->starts[number + 1] - to);
  if (size == 0) return;
  scratch->resize(2 * size_t(size));
  uint64 *packed = scratch->data(), *sorted = packed + size;
  constexpr int kShift = kernels::HitList::kValueBits;
  for (int64 at = hits.starts[row], i = 0; at < hits.starts[row + 1]; ++at) {
    const int32* column = hits.columns.Data() + at;
    const auto members = starts_.empty() ? std::span(column, 1)
                                         : std::span(members_.data() + starts_[*column],
                                                     members_.data() + starts_[*column + 1]);
    for (const uint64 member : members) packed[i++] = member << kShift | hits.values.Data()[at];
  }
  const int bits = std::bit_width(uint32(hits.cols));
  kernels::SortKeys(Host{}, {packed, sorted, size, kShift, kShift + bits});
  for (int32 i = 0; i < size; ++i) {
    out->columns.Data()[to + i] = static_cast<int32>(sorted[i] >> kShift);
    out->values.Data()[to + i] = static_cast<uint16>(sorted[i]);
  }
}

std::unique_ptr<SparseArrays> Repeats::Expand(std::unique_ptr<SparseArrays> hits,
                                              const Allowance& allowance) const {
  const int32 n = rows_.ListSize();
  if (n == rows_.Count() && starts_.empty()) return hits;
  const int32* row_indexes = rows_.row_indexes.Data();
  std::vector<int64> sizes(rows_.Count()), starts(n + 1);
  ParallelFor(rows_.Count(), [&](int64 row) { sizes[row] = FullSize(*hits, row); });
  for (int32 r = 0; r < n; ++r)
    starts[r + 1] = starts[r] + (row_indexes[r] < 0 ? 0 : sizes[row_indexes[r]]);
  if (starts_.empty() && !rows_.has_repeats) {
    hits->starts = std::move(starts);
    return hits;
  }
  const Allowance left{allowance.bytes - hits->Entries() * SparseArrays::kEntryBytes};
  if (!left.Holds(starts[n])) left.Refuse(starts[n]);
  auto out = std::make_unique<SparseArrays>();
  out->cols = hits->cols;
  out->ResizeEntries(starts[n]);
  out->starts = std::move(starts);

  constexpr int32 kTaskRows = 64;
  std::vector<std::vector<uint64>> scratch(NumThreads());
  ShareOut(CeilDiv(rows_.Count(), kTaskRows), [&](int32 worker, int64 task) {
    const int64 end = Smaller<int64>((task + 1) * kTaskRows, rows_.Count());
    for (int64 row = task * kTaskRows; row < end; ++row) {
      ExpandRow(*hits, row, &scratch[worker], out.get());
    }
  });
  ParallelFor(n, [&](int64 r) {
    if (row_indexes[r] < 0 || rows_.Rows()[row_indexes[r]].number == r) return;
    const int64 from = out->starts[rows_.Rows()[row_indexes[r]].number],
                size = sizes[row_indexes[r]];
    std::copy_n(out->columns.Data() + from, size, out->columns.Data() + out->starts[r]);
    std::copy_n(out->values.Data() + from, size, out->values.Data() + out->starts[r]);
  });
  return out;
}

}  // namespace doppio::detail
