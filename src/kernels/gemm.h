/// Matrix products.
#pragma once

#include <span>
#include <vector>

#include "doppio/kernels/view.h"
#include "runtime/either-device.h"

namespace doppio::detail::kernels {

/// c = beta * c + alpha * op(a) * op(b). No view is empty, or has a stride below its width.
template <class T>
struct Product {
  T alpha;
  View<T> a;
  bool transpose_a;
  View<T> b;
  bool transpose_b;
  T beta;
  View<T> c;
  bool full_precision = false;  ///< whatever allow_tf32 and allow_fp16 say

  int32 Inner() const { return transpose_a ? a.shape.rows : a.shape.cols; }
};

/// What a layer does with each sum x of its product before that is stored:
///     factors(c) * max(x + bias(c), floor) + terms(c) + scale * bypass(r, c)
/// The three vectors are read in whole packs of 16 bytes.
struct LayerEnd {
  const float* bias;
  const float* factors;
  const float* terms;
  float floor;
  View<float> bypass;  ///< it may have no data, and must not overlap the result
  float scale;
};

/// Whether the GPU may round the factors of a float product to a shorter format.
DOPPIO_INTERNAL inline bool allow_tf32 = false;
DOPPIO_INTERNAL inline bool allow_fp16 = false;

/// Whether to do without the split product. It starts as DOPPIO_PLAIN_FP32 says.
DOPPIO_INTERNAL extern bool plain_fp32;

namespace cpu {

template <class T>
void Gemm(const Product<T>& product);
template <class T>
void GemmEach(std::span<const Product<T>> products);
template <class T>
void Syrk(const Product<T>& product);

}  // namespace cpu

namespace cuda {

template <class T>
void Gemm(const Product<T>& product);
template <class T>
void GemmEach(std::span<const Product<T>> products);
template <class T>
void Syrk(const Product<T>& product);

bool TryLayerGemm(const Product<float>& product, const LayerEnd& end);

/// Our own kernel, for the products of a small minibatch. cuBLAS computes those quickly, but its
/// call costs the host three times a plain launch. `part` is as from ProductPart.
template <class T>
void SmallGemm(const Product<T>& product, int32 part);

}  // namespace cuda

template <class Space, class T>
void Gemm(Space space, const Product<T>& product) {
  DOPPIO_HAND_OVER(space, Gemm(product));
}

/// A product with alpha 1 and beta 0, and a layer's end, in one pass. Only the split product can do
/// that; where that would not be used, it queues nothing and returns false.
inline bool TryLayerGemm([[maybe_unused]] const Product<float>& product,
                         [[maybe_unused]] const LayerEnd& end) {
  bool is_queued = false;
#if DOPPIO_HAVE_CUDA
  HandOver(
      Device{}, [&] { is_queued = cuda::TryLayerGemm(product, end); }, [] {});
#endif
  return is_queued;
}

/// Products whose results do not overlap, with the same alpha, beta and flags.
template <class Space, class T>
void GemmEach(Space space, const std::vector<Product<T>>& products) {
  DOPPIO_HAND_OVER(space, GemmEach<T>(products));
}

/// The lower triangle of a product whose op(b) is the transpose of op(a). The rest is not touched.
template <class Space, class T>
void Syrk(Space space, const Product<T>& product) {
  DOPPIO_HAND_OVER(space, Syrk(product));
}

}  // namespace doppio::detail::kernels

// NOLINTBEGIN(bugprone-macro-parentheses): these are types.
#define DOPPIO_INSTANTIATE_PRODUCTS(T)                 \
  template void Gemm(const Product<T>&);               \
  template void GemmEach(std::span<const Product<T>>); \
  template void Syrk(const Product<T>&);
// NOLINTEND(bugprone-macro-parentheses)
