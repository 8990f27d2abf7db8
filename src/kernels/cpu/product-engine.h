/// One thread's share of a matrix product, for each instruction set.
#pragma once

#include "doppio/kernels/cpu/tiling.h"
#include "kernels/engines.h"
#include "kernels/gemm.h"

namespace doppio::detail::kernels::cpu {

/// Which elements of the result a product writes.
enum class Part { kAll, kLowerTriangle };

/// Run(ProductEngine{}, product, tile, part, scratch) computes one tile of the result. Each element
/// is summed in an order that depends on the inner side alone, so the bits are the same however the
/// result is cut into tiles.
struct ProductEngine {};

/// The size of `scratch`, in which the engine lays out its blocks of the factors.
inline constexpr size_t kProductScratchBytes = size_t{640} << 10;

/// If neither the inner side nor the tile's width is over kSmallSide, this much is enough.
inline constexpr int32 kSmallSide = 32;
inline constexpr size_t kSmallScratchBytes = size_t{20} << 10;

}  // namespace doppio::detail::kernels::cpu
