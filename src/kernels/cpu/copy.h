/// A plain copy on the CPU.
#pragma once

#include <cstring>

#include "doppio/kernels/cpu/map.h"
#include "kernels/ops/elementwise.h"

namespace doppio::detail::kernels::cpu {
namespace {

/// Given a long run, the C library has the processor write lines without reading them first.
template <class T>
void Execute(MapEngine engine, const ops::Copy& op, const View<T>& out, const View<T>& in) {
  constexpr size_t kLongRun = 8192;
  if (out.shape.cols * sizeof(T) < kLongRun)
    return Execute<ops::Copy, View<T>, View<T>>(engine, op, out, in);
  ForEachTile(CutIntoTiles(out.shape, kTaskSize), [&](const Tile& tile) {
    for (int32 r = tile.row; r < tile.row + tile.shape.rows; ++r) {
      std::memmove(out.Row(r) + tile.col, in.Row(r) + tile.col, tile.shape.cols * sizeof(T));
    }
  });
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
