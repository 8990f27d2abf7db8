/// Which products go to SmallGemm, and how it cuts them. This is plain host code.
#pragma once

#include "doppio/kernels/view.h"

namespace doppio::detail::kernels::cuda {

/// A block of SmallGemm computes a square tile of the result, a step of the inner side at a time.
inline constexpr int32 kProductTile = 32;
inline constexpr int32 kProductStep = 64;

int64 ProductTiles(Shape result);

/// Whether SmallGemm would be done in less time than cuBLAS or the split product takes to launch.
bool IsSmallProduct(Shape result, int32 inner, int32 element_size);

/// For a small result of a long inner dimension, at which cuBLAS is slow in FP32: the part of that
/// dimension for each of SmallGemm's blocks. For other products it is the whole.
int32 ProductPart(Shape result, int32 inner);

}  // namespace doppio::detail::kernels::cuda
