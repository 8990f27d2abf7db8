/// Float products on Hopper's tensor cores, with a float's accuracy: docs/products.md has the
/// method.
#pragma once

#include <span>

#include "kernels/gemm.h"
#include "kernels/split-gemm/plan.h"

namespace doppio::detail::kernels::split {

/// The number of multiprocessors, or 0 if the GPU has no split product.
int32 Multiprocessors();

/// Queues products of one geometry, or their lower triangles. Returns false, having queued nothing,
/// if cuBLAS would be as quick, or if there is no scratch memory.
bool TryToMultiply(std::span<const Product<float>> products, bool lower);

/// The same for one product, whose sums pass through a layer's end. It also returns false if the
/// end's operands are not aligned, or if the inner side needs several panels.
bool TryToMultiplyLayer(const Product<float>& product, const LayerEnd& end);

/// The same with a given plan. With an `end`, the inner side must fit one panel.
bool Multiply(std::span<const Product<float>> products, bool lower, const Plan& plan,
              const LayerEnd* end = nullptr);

}  // namespace doppio::detail::kernels::split
