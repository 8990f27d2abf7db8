/// The copies with which a map of several offsets in time takes one product in place of several.
#pragma once

#include "doppio/kernels/view.h"

namespace doppio::detail::kernels {

/// For ForEach over `stack`: copies between blocks that lie one above another, and side by side.
struct RegroupBlocks {
  View<float> stack;
  View<float> side_by_side;
  bool to_stack;

  DOPPIO_HD void operator()(int32 r, int32 c) const {
    const int32 height = side_by_side.shape.rows;
    float& own = stack.Row(r)[c];
    float& other = side_by_side.Row(r % height)[r / height * stack.shape.cols + c];
    (to_stack ? own : other) = to_stack ? other : own;
  }
};

/// Block k of the columns of `to` gets `from`, shifts[k] rows lower, with zeros above and below.
struct SpreadRows {
  static constexpr int32 kThreads = 256;
  static constexpr int32 kRows = 8;  ///< of each block of threads

  View<float> from;
  const int32* shifts;
  View<float> to;

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 index) const {
    const int32 width = from.shape.cols, copies = to.shape.cols / width, first = index * kRows;
    block.Share(Smaller(kRows, to.shape.rows - first) * copies, [&](const auto& sub_warp, int32 i) {
      const int32 r = first + i / copies, k = i % copies, source = r - shifts[k];
      float* __restrict out = to.Row(r) + int64{k} * width;
      if (source < 0 || source >= from.shape.rows) {
        return sub_warp.For(width, [=](int32 c) { out[c] = 0; });
      }
      const float* __restrict in = from.Row(source);
      sub_warp.For(width, [=](int32 c) { out[c] = in[c]; });
    });
  }
};

}  // namespace doppio::detail::kernels
