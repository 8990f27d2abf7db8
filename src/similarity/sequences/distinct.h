/// Removing repeats from a list of sequences, and laying out the rest for the kernels.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "doppio/similarity/sequence-list.h"
#include "kernels/executor.h"
#include "kernels/similarity/sequences/columns.h"

namespace doppio::detail {

/// How letters become the numbers that the kernels compare.
struct SequenceAlphabet {
  std::array<uint8, 128> codes{};
  int32 symbols = 1;

  /// A number for each letter that occurs.
  static SequenceAlphabet Of(const SequenceList& a, const SequenceList& b);
};

/// The distinct strings of a list, on the host, laid out to serve as rows or as columns. Each goes
/// by the number of its first occurrence.
struct Distinct {
  /// Strings start at multiples of `alignment`.
  Distinct(const SequenceList& list, const SequenceAlphabet& alphabet, int32 alignment);

  int32 ListSize() const { return static_cast<int32>(row_indexes.Size()); }
  int32 Count() const { return static_cast<int32>(numbers.Size()); }
  int32 Longest() const { return buckets.empty() ? 0 : buckets.back().length; }
  std::span<const kernels::Row> Rows() const { return {rows.Data(), size_t(Count())}; }
  kernels::Columns AsColumns() const;

  /// For each string of the list: its index in `rows`, or -1 if it is missing.
  Array<int32> row_indexes;
  Array<kernels::Row> rows;  ///< in the list's order
  Array<int32> numbers;      ///< by rising length
  std::vector<kernels::Bucket> buckets;
  Array<uint8> letters;
  bool has_repeats = false;
};

}  // namespace doppio::detail
