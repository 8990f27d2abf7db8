/// The matrix product.
#pragma once

#include <atomic>
#include <string>

#include "doppio/kernels/view.h"
#include "doppio/runtime/space.h"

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

  int32 Inner() const { return transpose_a ? a.shape.rows : a.shape.cols; }
};

/// Whether the GPU may round the factors of a float product to a shorter format.
inline std::atomic<bool> allow_tf32{false};
inline std::atomic<bool> allow_fp16{false};

namespace cpu {

template <class T>
void Gemm(const Product<T>& product);

/// The processor type that OpenBLAS chose its kernels for, and its version and build options.
std::string BlasCore();
std::string BlasConfig();

}  // namespace cpu

namespace cuda {

template <class T>
void Gemm(const Product<T>& product);

/// Our own kernel, for the products of a small minibatch. cuBLAS computes those quickly, but its
/// call costs the host three times a plain launch.
template <class T>
void SmallGemm(const Product<T>& product);

}  // namespace cuda

template <class Space, class T>
void Gemm([[maybe_unused]] Space space, const Product<T>& product) {
#if DOPPIO_HAVE_CUDA
  if (OnGpu(space)) return cuda::Gemm(product);
#endif
  cpu::Gemm(product);
}

}  // namespace doppio::detail::kernels
