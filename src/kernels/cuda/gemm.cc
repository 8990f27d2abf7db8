// Sends each product to our small kernel, to the split product, or to cuBLAS.
//
// cuBLAS is column-major, so it is always asked for the transpose: op(b)' op(a)'.

#include "kernels/gemm.h"

#include <cublas_v2.h>

#include <algorithm>
#include <tuple>

#include "kernels/by-precision.h"
#include "kernels/cuda/batch-lists.h"
#include "kernels/cuda/product-plan.h"
#include "kernels/split-gemm/split-gemm.h"
#include "runtime/cuda/library.h"
#include "runtime/gpu.h"

namespace doppio::detail::kernels::cuda {
namespace {

using gpu::Cublas;

// Spelled out, since the header overloads this name.
using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void*, const void*, cudaDataType, int, const void*,
                              cudaDataType, int, const void*, void*, cudaDataType, int,
                              cublasComputeType_t, cublasGemmAlgo_t);

cublasComputeType_t FloatComputeType(bool full_precision) {
  if (full_precision) return CUBLAS_COMPUTE_32F;
  if (allow_fp16) return CUBLAS_COMPUTE_32F_FAST_16F;
  return allow_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

cublasOperation_t Flag(bool transpose) { return transpose ? CUBLAS_OP_T : CUBLAS_OP_N; }

void Finish(cublasStatus_t status) {
  Cublas().Check(status, "multiplying matrices");
  gpu::AfterQueuing("multiplying matrices");
}

template <class T>
auto Geometry(const Product<T>& p) {
  return std::tuple(p.c.shape.rows, p.c.shape.cols, p.Inner(), p.a.stride, p.b.stride, p.c.stride);
}

template <class T>
bool MaySplit() {
  return std::is_same_v<T, float> && !plain_fp32 && split::Multiprocessors() > 0;
}

/// Queues products of one geometry as split products, if that is allowed and quicker.
template <class T>
bool TrySplit(std::span<const Product<T>> products, bool lower) {
  if constexpr (std::is_same_v<T, float>) {
    return MaySplit<T>() && products[0].alpha != 0 && split::TryToMultiply(products, lower);
  }
  return false;
}

/// Products of one geometry, in one call.
template <class T>
void GemmBatch(std::span<const Product<T>> products) {
  // The split product takes as many at a time as leave it room for their slabs, with padding.
  const int64 bytes =
      2 * int64{sizeof(T)} * (products[0].a.shape.Size() + products[0].b.shape.Size());
  const auto most = static_cast<size_t>(Larger<int64>(split::kMaxSlabBytes / bytes, 1));
  while (TrySplit(products.first(Smaller(most, products.size())), /*lower=*/false)) {
    if (products.size() <= most) return;
    products = products.subspan(most);
  }
  const auto count = static_cast<int>(products.size());
  const Buffer buffer(sizeof(T*) * 3 * products.size(), Device{});
  T** lists = buffer.As<T*>();
  UploadLists(products, lists);
  const auto& [alpha, a, transpose_a, b, transpose_b, beta, c, full_precision] = products[0];
  auto* gemm = DOPPIO_BY_PRECISION(T, DOPPIO_FROM(Cublas(), cublasSgemmBatched),
                                   DOPPIO_FROM(Cublas(), cublasDgemmBatched));
  Finish(gemm(gpu::CublasHandle(), Flag(transpose_b), Flag(transpose_a), c.shape.cols, c.shape.rows,
              products[0].Inner(), &alpha, lists + count, b.stride, lists, a.stride, &beta,
              lists + 2 * count, c.stride, count));
}

}  // namespace

template <class T>
void Gemm(const Product<T>& product) {
  constexpr bool kFloat = std::is_same_v<T, float>;
  constexpr cudaDataType kType = kFloat ? CUDA_R_32F : CUDA_R_64F;
  const auto& [alpha, a, transpose_a, b, transpose_b, beta, c, full_precision] = product;
  // With alpha = 0 BLAS does not read the factors, so a NaN in them must not show.
  if (const int32 inner = product.Inner(); alpha != 0) {
    const bool small = IsSmallProduct(c.shape, inner, sizeof(T));
    const bool in_fp32 = FloatComputeType(full_precision) == CUBLAS_COMPUTE_32F;
    if (!small && in_fp32 && TrySplit<T>({&product, 1}, /*lower=*/false)) return;
    const bool may_cut = kFloat && (small || (in_fp32 && !MaySplit<T>()));
    const int32 part = may_cut ? ProductPart(c.shape, inner) : inner;
    if (small || part < inner) return SmallGemm(product, part);
  }
  static auto* const kGemm = Cublas().Find<GemmEx>("cublasGemmEx");
  Finish(kGemm(gpu::CublasHandle(), Flag(transpose_b), Flag(transpose_a), c.shape.cols,
               c.shape.rows, product.Inner(), &alpha, b.data, kType, b.stride, a.data, kType,
               a.stride, &beta, c.data, kType, c.stride,
               kFloat ? FloatComputeType(full_precision) : CUBLAS_COMPUTE_64F,
               CUBLAS_GEMM_DEFAULT));
}

bool TryLayerGemm(const Product<float>& product, const LayerEnd& end) {
  return MaySplit<float>() && FloatComputeType(product.full_precision) == CUBLAS_COMPUTE_32F &&
         !IsSmallProduct(product.c.shape, product.Inner(), sizeof(float)) &&
         split::TryToMultiplyLayer(product, end);
}

template <class T>
void GemmEach(std::span<const Product<T>> products) {
  constexpr size_t kMaxBatch = 65535;  // The most that a grid has along y or z.
  while (!products.empty()) {
    const size_t limit = std::min(products.size(), kMaxBatch);
    size_t alike = 1;
    while (alike < limit && Geometry(products[alike]) == Geometry(products[0])) ++alike;
    alike == 1 ? Gemm(products[0]) : GemmBatch(products.first(alike));
    products = products.subspan(alike);
  }
}

template <class T>
void Syrk(const Product<T>& product) {
  if (TrySplit<T>({&product, 1}, /*lower=*/true)) return;
  const auto& [alpha, a, transpose_a, b, transpose_b, beta, c, full_precision] = product;
  auto* syrk = DOPPIO_BY_PRECISION(T, DOPPIO_FROM(Cublas(), cublasSsyrk_v2),
                                   DOPPIO_FROM(Cublas(), cublasDsyrk_v2));
  Finish(syrk(gpu::CublasHandle(), CUBLAS_FILL_MODE_UPPER, Flag(transpose_b), c.shape.rows,
              product.Inner(), &alpha, a.data, a.stride, &beta, c.data, c.stride));
}

DOPPIO_INSTANTIATE_PRODUCTS(float)
DOPPIO_INSTANTIATE_PRODUCTS(double)

}  // namespace doppio::detail::kernels::cuda
