/// The three kernels of a split product. gpu-kernels.cu instantiates them for each way of closing.
#pragma once

#include <cuda.h>

#include "kernels/split-gemm/job.h"

namespace doppio::detail::kernels::split {

/// Splits R, and L too if its slabs have data.
void MakeSlabs(const Factor& left, const Factor& right, const Job& job, int32 products);

template <class Close>
void MultiplyTiles(const CUtensorMap& left, const Job& job, int32 blocks, const Close& close);

/// Adds and closes the sums of the tiles that were cut into parts.
template <class Close>
void SumParts(const Job& job, const Close& close);

}  // namespace doppio::detail::kernels::split
