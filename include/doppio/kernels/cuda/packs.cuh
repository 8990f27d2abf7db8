/// How the GPU engines read and write operands. A thread picks a few *spots*, issues the loads of
/// all its operands there, and only then computes, so that many loads are in flight.
///
/// Kernels come in two widths N: packs of 16 bytes when every operand is aligned, else of one
/// element. The last pack of a row is read whole, which cannot fault, but only its valid elements
/// are used or written.
#pragma once

#include <type_traits>

#include "doppio/kernels/cuda/plan.h"
#include "doppio/kernels/operands.h"
#include "doppio/runtime/cuda/launch.cuh"

namespace doppio::detail::kernels::cuda {

inline constexpr uint32 kAllLanes = 0xffffffff;

/// The alignment is the largest power of two that divides the size.
template <class T, int N>
struct alignas(sizeof(T) * N & ~(sizeof(T) * N - 1)) Pack {
  T at[N];
};

template <class T, int kSize>
struct Array {
  T at[kSize];
};

/// Where a pack starts, and how many elements exist from there on; N or more make it whole. A spot
/// beyond the matrix has none, and points at some other pack, so that loading needs no branch.
struct Spot {
  int32 row;
  int32 col;
  int32 valid;
};

template <class Operand>
inline constexpr bool kIsLoadedInPacks = kIsRowOperand<Operand> || kIsTransposed<Operand>;

/// The N that makes a pack of the widest operand 16 bytes.
template <class... Operands>
inline constexpr int kFullWidth =
    ((kIsLoadedInPacks<Operands> && sizeof(typename Operands::Value) == 8) || ...) ? 2 : 4;

template <class Operand>
bool IsAligned(const Operand& operand, int width) {
  if constexpr (kIsLoadedInPacks<Operand>) {
    return operand.IsAligned(width);
  } else {
    return true;
  }
}

/// Calls launch(width), with the widest N that the operands allow as a compile-time constant.
template <class Launcher, class... Operands>
void WithWidth(Launcher launch, const Operands&... operands) {
  constexpr int kWidth = kFullWidth<Operands...>;
  if ((IsAligned(operands, kWidth) && ...)) return launch(std::integral_constant<int, kWidth>{});
  launch(std::integral_constant<int, 1>{});
}

DOPPIO_DEVICE Spot SpotAt(int32 row, int32 col, int32 cols, bool exists) {
  return {row, col, exists ? cols - col : 0};
}

template <int N, class T>
DOPPIO_DEVICE Pack<T, N> LoadPack(const T* data) {
  return *reinterpret_cast<const Pack<T, N>*>(data);
}

template <int N, class Operand>
DOPPIO_DEVICE Pack<typename Operand::Value, N> Load(const Operand& operand, Spot spot) {
  Pack<typename Operand::Value, N> pack{};
  if constexpr (kIsRowOperand<Operand>) {
    const auto* row = operand.Row(spot.row);
    if (!Operand::kMayLackRows || row != nullptr) pack = LoadPack<N>(row + spot.col);
  } else if constexpr (kIsSumOfRows<Operand>) {
    if (spot.valid == 0) return pack;
    operand.ForEachTerm(spot.row, [&](auto weight, const auto* row) {
#pragma unroll
      for (int i = 0; i < N; ++i) pack.at[i] += weight * row[spot.col + (i < spot.valid ? i : 0)];
    });
  } else {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      pack.at[i] = operand.At(spot.row, spot.col + (i < spot.valid ? i : 0));
    }
  }
  return pack;
}

/// Unless groups are single columns, a pack meets at most two of them.
template <int N, class T>
DOPPIO_DEVICE Pack<T, N> Load(const PerGroup<T>& operand, Spot spot) {
  const auto [group, offset] = operand.group.Divide(spot.col);
  const T* values = operand.narrow.Row(spot.row) + group;
  const int32 in_first = operand.group.Divisor() - offset;
  Pack<T, N> pack;
  if (N > 2 && operand.group.Divisor() == 1) {
#pragma unroll
    for (int i = 0; i < N; ++i) pack.at[i] = values[i < spot.valid ? i : 0];
    return pack;
  }
  const T first = values[0];
  const T second = N > 1 ? values[in_first < Smaller(spot.valid, N) ? 1 : 0] : first;
#pragma unroll
  for (int i = 0; i < N; ++i) pack.at[i] = i == 0 || i < in_first ? first : second;
  return pack;
}

template <int N, class Operand, int kCount, std::enable_if_t<!kIsTransposed<Operand>, int> = 0>
DOPPIO_DEVICE auto Load(const Operand& operand, const Array<Spot, kCount>& spots) {
  Array<Pack<typename Operand::Value, N>, kCount> packs;
#pragma unroll
  for (int k = 0; k < kCount; ++k) packs.at[k] = Load<N>(operand, spots.at[k]);
  return packs;
}

/// Calls visit(spot, packs...) for each spot, with what was loaded there.
template <class Visit, int kCount, class... Loaded>
DOPPIO_DEVICE void ForEachSpot(const Array<Spot, kCount>& spots, Visit visit,
                               const Loaded&... loaded) {
#pragma unroll
  for (int k = 0; k < kCount; ++k) visit(spots.at[k], loaded.at[k]...);
}

/// Writes op(packs...) to the valid elements of a spot.
template <int N, class Op, class Out, class... Packs>
DOPPIO_DEVICE void StoreMapped(const Op& op, const Out& out, Spot spot, const Packs&... packs) {
  using T = typename Out::Value;
  T* row = out.Row(spot.row);
  if (spot.valid <= 0 || (Out::kMayLackRows && row == nullptr)) return;
  Pack<T, N> result;
#pragma unroll
  for (int i = 0; i < N; ++i) result.at[i] = static_cast<T>(op(packs.at[i]...));
  if (spot.valid >= N) {
    *reinterpret_cast<Pack<T, N>*>(row + spot.col) = result;
    return;
  }
#pragma unroll
  for (int i = 0; i < N - 1; ++i) {
    if (i < spot.valid) row[spot.col + i] = result.at[i];
  }
}

}  // namespace doppio::detail::kernels::cuda
