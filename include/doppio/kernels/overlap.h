/// The one check for a destination that overlaps an input, and the copy that makes it harmless.
#pragma once

#include <cstdint>
#include <vector>

#include "doppio/kernels/operands.h"
#include "doppio/runtime/memory.h"

namespace doppio::detail {

/// The bytes that a view covers: rows with gaps between them, or else one run.
struct Extent {
  Extent() = default;
  [[gnu::always_inline]] Extent(const void* data, size_t bytes)
      : begin(reinterpret_cast<uintptr_t>(data)),
        end(data == nullptr ? 0 : begin + bytes),
        row_bytes(bytes),
        pitch(bytes) {}
  template <class T>
  [[gnu::always_inline]] Extent(const View<T>& a)  // NOLINT(google-explicit-constructor)
      : Extent(a.shape.Size() == 0 ? nullptr : a.data,
               sizeof(T) * ((a.shape.rows - 1) * a.stride + a.shape.cols)) {
    if (a.shape.rows == 1 || a.stride <= a.shape.cols) return;
    row_bytes = sizeof(T) * a.shape.cols;
    pitch = sizeof(T) * a.stride;
  }

  uintptr_t begin = 0;
  uintptr_t end = 0;
  size_t row_bytes = 0;
  size_t pitch = 0;
};

/// For extents of which each begins before the other ends.
DOPPIO_API bool RowsMeet(Extent a, Extent b);

/// Whether they have a byte in common. Ranges of columns that only interleave have none.
[[gnu::always_inline]] inline bool Overlap(const Extent& a, const Extent& b) {
  return a.begin < b.end && b.begin < a.end && RowsMeet(a, b);
}

/// Whether any two of them do.
DOPPIO_API bool AnyOverlap(std::vector<Extent> extents);

/// For a call with several destinations, where no result could be right. Throws if any two overlap.
DOPPIO_API void CheckDisjoint(const char* call, std::vector<Extent> destinations);

template <class T, class U>
[[gnu::always_inline]] inline bool IsSameView(const View<T>& a, const View<U>& b) {
  if constexpr (std::is_same_v<T, U>) {
    return a.data == b.data && a.shape.rows == b.shape.rows && a.shape.cols == b.shape.cols &&
           (a.stride == b.stride || a.shape.rows == 1);
  }
  return false;
}

template <class T>
View<T> ColumnOf(const PerRow<T>& in, int32 rows) {
  return {const_cast<T*>(in.data), {rows, 1}, in.stride};
}

/// Whether an engine that works on `rows` rows reads some of `extent` through the operand. Those
/// with no `Source` read nothing that a caller can make a view of.
template <class Operand>
[[gnu::always_inline]] inline bool Reads(Operand& in, int32 rows, const Extent& extent) {
  if constexpr (kHasSource<Operand>) return Overlap(extent, in.Source());
  if constexpr (kIsPerRow<Operand>) return Overlap(extent, ColumnOf(in, rows));
  return false;
}

/// Copies the inputs that a call would overwrite before it has read them, and holds the copies.
template <class Space>
class Snapshots {
 public:
  explicit Snapshots(Space space) : space_(space) {}

  /// The view itself, or a copy of it if it overlaps the destination.
  template <class T>
  View<T> Apart(const Extent& destination, const View<T>& in) {
    return Overlap(destination, in) ? Copy(in) : in;
  }

  /// As above, for a call that reads each element before it writes that one, so that the input may
  /// also be exactly the destination.
  template <class T, class U>
  View<U> ApartOrSame(const View<T>& destination, const View<U>& in) {
    return IsSameView(destination, in) ? in : Apart(destination, in);
  }

  /// The operand, pointed at a copy of what it reads in `rows` rows.
  template <class Operand>
  Operand CopyOperand(Operand in, int32 rows) {
    if constexpr (kHasSource<Operand>) {
      in.Source() = Copy(in.Source());
    } else if constexpr (kIsPerRow<Operand>) {
      const auto column = Copy(ColumnOf(in, rows));
      in = {column.data, column.stride};
    }
    return in;
  }

  template <class T>
  [[gnu::cold, gnu::noinline]] View<T> Copy(const View<T>& in) {
    const Extent from = in;
    const bool has_gaps = from.pitch > from.row_bytes;
    const size_t rows = has_gaps ? in.shape.rows : 1;
    const size_t pitch = has_gaps ? RoundUp(in.shape.cols, 4) * sizeof(T) : from.row_bytes;
    T* data = copies_.emplace_back(rows * pitch, space_).template As<T>();
    CopyBytes(RouteBetween(space_, space_),
              {data, pitch, in.data, from.pitch, from.row_bytes, rows});
    return {data, in.shape, has_gaps ? static_cast<int64>(pitch / sizeof(T)) : in.stride};
  }

 private:
  Space space_;
  std::vector<Buffer> copies_;
};

/// Throws for a destination that has an element in two of its rows.
[[noreturn]] DOPPIO_API void FailOverlappingRows(Shape shape, int64 stride);

}  // namespace doppio::detail
