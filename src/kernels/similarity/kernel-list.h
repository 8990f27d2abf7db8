/// The kernels of sequence and sentence similarity, which are compiled apart from
/// kernels/kernel-list.h.
#pragma once

#include "kernels/similarity/sentences/keep-best.h"
#include "kernels/similarity/sentences/sum-rows.h"
#include "kernels/similarity/sequences/packed-bits.h"
#include "kernels/similarity/sequences/search.h"

// NOLINTBEGIN(bugprone-macro-parentheses): these are types.
#define DOPPIO_SIMILARITY_KERNELS_OF(X, T) \
  X(SumRowsEngine, SumRows<T, T>)          \
  X(KeepBestEngine, KeepBest<T>)           \
  X(ForEachEngine, ClearEmpty<T>, Shape)   \
  X(ForEachEngine, CountDifferingBits<T>, Shape)
// NOLINTEND(bugprone-macro-parentheses)

#define DOPPIO_SIMILARITY_KERNELS(X)                        \
  DOPPIO_JOBS(X, DrawSieve)                                 \
  DOPPIO_JOBS(X, MarkPositions)                             \
  DOPPIO_JOBS(X, FileKeys<GroupKeys>)                       \
  DOPPIO_JOBS(X, FileKeys<SegmentKeys>)                     \
  X(SiftEngine, Hamming, Search)                            \
  X(SiftEngine, NearestHamming, Search)                     \
  X(SiftEngine, Levenshtein, Search)                        \
  X(SiftEngine, Tcrdist, Search)                            \
  X(JoinEngine, Hamming, GroupKeys, KeyIndex, Search)       \
  X(JoinEngine, Levenshtein, SegmentKeys, KeyIndex, Search) \
  X(JoinEngine, Tcrdist, SegmentKeys, KeyIndex, Search)     \
  X(ForEachEngine, UnpackHits, Shape)                       \
  X(ForEachEngine, FindRowEnds, Shape)                      \
  X(SumRowsEngine, SumRows<float, double>)                  \
  DOPPIO_SIMILARITY_KERNELS_OF(X, float)                    \
  DOPPIO_SIMILARITY_KERNELS_OF(X, double)
