#include "doppio/kernels/gemm.h"

#include <type_traits>

#include "doppio/kernels/cuda/plan.h"
#include "doppio/runtime/cuda/context.h"
#include "doppio/runtime/cuda/cublas.h"

namespace doppio::detail::kernels::cuda {
namespace {

cublasComputeType_t FloatComputeType() {
  if (allow_fp16) return CUBLAS_COMPUTE_32F_FAST_16F;
  return allow_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

}  // namespace

template <class T>
void Gemm(const Product<T>& product) {
  constexpr bool kFloat = std::is_same_v<T, float>;
  constexpr cudaDataType kType = kFloat ? CUDA_R_32F : CUDA_R_64F;
  const auto& [alpha, a, transpose_a, b, transpose_b, beta, c] = product;
  // With alpha = 0 BLAS does not read the factors, so a NaN in them must not show.
  if (alpha != 0 && IsSmallProduct(c.shape, product.Inner(), sizeof(T))) {
    return SmallGemm(product);
  }
  // cuBLAS is column-major, so it is asked for the transpose: op(b)' op(a)'.
  gpu::Check(gpu::LoadCublas().gemm(
                 gpu::CublasHandle(), transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N,
                 transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, c.shape.cols, c.shape.rows,
                 product.Inner(), &alpha, b.data, kType, static_cast<int>(b.stride), a.data, kType,
                 static_cast<int>(a.stride), &beta, c.data, kType, static_cast<int>(c.stride),
                 kFloat ? FloatComputeType() : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT),
             "multiplying matrices");
  gpu::AfterQueuing("multiplying matrices");
}

template void Gemm(const Product<float>&);
template void Gemm(const Product<double>&);

}  // namespace doppio::detail::kernels::cuda
