/// The ReduceGroups engine on the CPU.
#pragma once

#include "doppio/kernels/cpu/reduce.h"
#include "kernels/cpu/transpose.h"
#include "kernels/engines.h"

namespace doppio::detail::kernels::cpu {
namespace {

/// A total that starts with this term. If the term is a total already, there is nothing to do.
template <class Reducer, bool kFirst, class State>
DOPPIO_INLINE State Start(State term) {
  return kFirst ? Reducer::Merge(Reducer::Identity(), term) : term;
}

/// to[j] merges the terms 2j and 2j + 1.
template <class Reducer, bool kFirst, class Term, class State, class... Values>
[[gnu::flatten]] void MergePairs(Term term, State* to, int32 count, Values... values) {
#pragma omp simd
  for (int32 j = 0; j < count; ++j) {
    to[j] =
        Reducer::Merge(Start<Reducer, kFirst>(term(values[2 * j]...)), term(values[2 * j + 1]...));
  }
}

/// The same for terms that are one operand's values, which are parted a vector at a time.
template <class Reducer, bool kFirst, class Term, class State, class T>
[[gnu::flatten]] void MergePairs(Term term, State* to, int32 count, InMemory<const T> values) {
  constexpr int32 kSide = Square<T>::kSide;
  int32 j = 0;
  for (; j + kSide <= count; j += kSide) {
    FetchAhead<2 * kSide>(values, 2 * j);
    T even[kSide], odd[kSide];
    Square<T>::Unzip(&values[2 * j], even, odd);
#pragma omp simd
    for (int32 i = 0; i < kSide; ++i)
      to[j + i] = Reducer::Merge(Start<Reducer, kFirst>(term(even[i])), term(odd[i]));
  }
  MergePairs<Reducer, kFirst>(term, to + j, count - j, &values[2 * j]);
}

/// Reduces `count` short groups, vectorising across them. Even groups are halved. What is left is
/// merged at every position, in the vain ones too, since picking elements costs more.
template <class Op, class Finish, class T, class... Values>
[[gnu::flatten]] void ReduceShortGroups(Op op, Finish finish, T* out, int32 count, int32 group,
                                        Values... values) {
  using State = typename Op::State;
  constexpr int32 kMaxSliding = 7;
  alignas(64) State buffers[2][kPieceCols];
  State* terms = buffers[0];
  State* spare = buffers[1];
  if (group % 2 == 0) {
    group /= 2;
    MergePairs<Op, true>(op, terms, count * group, values...);
  } else {
#pragma omp simd
    for (int32 j = 0; j < count * group; ++j)
      terms[j] = Op::Merge(Op::Identity(), op(values[j]...));
  }
  for (; group % 2 == 0; std::swap(terms, spare)) {
    group /= 2;
    MergePairs<Op, false>([](State state) { return state; }, spare, count * group,
                          InMemory<const State>{terms, 0});
  }
  if (group > kMaxSliding) {
    for (int32 g = 0; g < count; ++g) spare[g] = terms[g * group];
    for (int32 i = 1; i < group; ++i) {
#pragma omp simd
      for (int32 g = 0; g < count; ++g) spare[g] = Op::Merge(spare[g], terms[g * group + i]);
    }
    terms = spare;
  } else if (group > 1) {
    const int32 starts = (count - 1) * group + 1;
    for (int32 i = 1; i < group; ++i) {
      const State* before = i == 1 ? terms : spare;
#pragma omp simd
      for (int32 j = 0; j < starts; ++j) spare[j] = Op::Merge(before[j], terms[j + i]);
    }
    for (int32 g = 0; g < count; ++g) terms[g] = spare[g * group];
  }
#pragma omp simd
  for (int32 g = 0; g < count; ++g) finish(terms[g], out + g);
}

template <class Op, class Finish, class T, class... In>
void Execute(ReduceGroupsEngine /*engine*/, const Op& op, const Finish& finish, const View<T>& out,
             int32 group, const In&... in) {
  constexpr int32 kLongGroup = 64;
  const Tiling tiles =
      CutIntoTiles(out.shape, Larger(kPieceCols / group, 1), Larger(kTaskSize / group, 1));
  ParallelFor(tiles.Count(), [&](int64 index) {
    const Tile tile = tiles[index];
    const int32 count = tile.shape.cols;
    const auto reduce_row = [&](int32 r, auto&... readers) {
      if (group < kLongGroup) {
        return ReduceShortGroups(op, finish, out.Row(r) + tile.col, count, group,
                                 readers.Read(r, tile.col * group, count * group)...);
      }
      for (int32 g = tile.col; g < tile.col + count; ++g) {
        finish(ReduceSpan<Op>(op, r, g * group, group, readers...), out.Row(r) + g);
      }
    };
    ForEachRow(tile, reduce_row, in...);
  });
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
