/// The KeepBest engine: each row of a block offers its elements to that row's list of the k best.
#pragma once

#include "doppio/kernels/view.h"

namespace doppio::detail::kernels {

struct KeepBestEngine {};

template <class T>
struct Neighbour {
  T value;
  int32 index;

  /// NaN comes last, and ties go by index.
  DOPPIO_HD bool Beats(const Neighbour& other) const {
    if (value > other.value) return true;
    if (value < other.value) return false;
    const bool is_number = value == value, other_is_number = other.value == other.value;
    return is_number == other_is_number ? index < other.index : is_number;
  }
};

template <class T>
struct KeepBest {
  View<T> block;
  int32 first_row;  ///< where the block lies in the matrix, whose diagonal is left out
  int32 first_col;
  View<Neighbour<T>> heaps;  ///< for each row of the matrix, with its worst first

  DOPPIO_HD Neighbour<T>* Heap(int32 r) const { return heaps.Row(first_row + r); }
  DOPPIO_HD bool IsDiagonal(int32 r, int32 c) const { return first_row + r == first_col + c; }

  /// Puts it in place of the worst, if it is better.
  DOPPIO_HD void Offer(Neighbour<T>* heap, const Neighbour<T>& offer) const {
    if (!offer.Beats(heap[0])) return;
    int64 at = 0;
    for (int64 child = 1; child < heaps.shape.cols; child = 2 * at + 1) {
      if (child + 1 < heaps.shape.cols && heap[child].Beats(heap[child + 1])) ++child;
      if (!offer.Beats(heap[child])) break;
      heap[at] = heap[child];
      at = child;
    }
    heap[at] = offer;
  }
};

}  // namespace doppio::detail::kernels
