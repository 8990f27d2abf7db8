/// The three kernels of a split product. gpu-kernels.cu instantiates them for each closing functor.
#pragma once

#include <cuda.h>

#include "kernels/split-gemm/job.h"

namespace doppio::detail::kernels::split {

/// Splits R, and L too if its slabs have data.
void MakeSlabs(const Factor& left, const Factor& right, const Job& job, int32 products);

template <class Close>
void MultiplyTiles(const CUtensorMap& left, const Job& job, int32 blocks, const Close& close);

/// The `count` parts lie one below another, in rows of a multiple of 4 floats.
template <class Close>
void SumParts(const View<float>& parts, int32 count, const View<float>& result, bool lower,
              const Close& close);

}  // namespace doppio::detail::kernels::split
