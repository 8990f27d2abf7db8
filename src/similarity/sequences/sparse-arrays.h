/// The private data of the class SparseDistances, and the limit on their size.
#pragma once

#include <vector>

#include "runtime/memory/growing-array.h"

namespace doppio::detail {

/// What a SparseDistances holds.
struct SparseArrays {
  static constexpr int64 kEntryBytes = sizeof(int32) + sizeof(uint16);

  int32 cols = 0;
  std::vector<int64> starts = {0};
  GrowingArray<int32> columns;
  GrowingArray<uint16> values;

  int32 Rows() const { return static_cast<int32>(starts.size() - 1); }
  int64 Entries() const { return columns.Size(); }
  void ResizeEntries(int64 entries) {
    columns.Resize(entries);
    values.Resize(entries);
  }
};

/// The memory that a result may take.
struct Allowance {
  int64 bytes = INT64_MAX;

  bool Holds(double entries) const { return entries * SparseArrays::kEntryBytes <= bytes; }
  /// Throws an error that gives the result's size, and the remedy.
  [[noreturn]] void Refuse(double entries) const;
};

}  // namespace doppio::detail
