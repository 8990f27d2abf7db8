#include "kernels/triangular.h"

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "kernels/by-precision.h"
#include "runtime/cuda/library.h"
#include "runtime/gpu.h"

namespace doppio::detail::kernels::cuda {

using gpu::Cublas;
using gpu::Cusolver;

template <class T>
void Cholesky(View<T> a, int32* status) {
  constexpr const char* kAction = "factorising a matrix";
  auto* measure = DOPPIO_BY_PRECISION(T, DOPPIO_FROM(Cusolver(), cusolverDnSpotrf_bufferSize),
                                      DOPPIO_FROM(Cusolver(), cusolverDnDpotrf_bufferSize));
  auto* potrf = DOPPIO_BY_PRECISION(T, DOPPIO_FROM(Cusolver(), cusolverDnSpotrf),
                                    DOPPIO_FROM(Cusolver(), cusolverDnDpotrf));
  cusolverDnHandle_t handle = gpu::CusolverHandle();
  int size = 0;
  Cusolver().Check(measure(handle, CUBLAS_FILL_MODE_LOWER, a.shape.rows, a.data, a.stride, &size),
                   kAction);
  const Buffer work(sizeof(T) * size, Device{});
  Cusolver().Check(potrf(handle, CUBLAS_FILL_MODE_LOWER, a.shape.rows, a.data, a.stride,
                         work.As<T>(), size, status),
                   kAction);
  gpu::AfterQueuing(kAction);
}

template <class T>
void SolveTriangular(View<T> u, bool transpose, View<T> b) {
  constexpr const char* kAction = "dividing by a triangular matrix";
  auto* trsm = DOPPIO_BY_PRECISION(T, DOPPIO_FROM(Cublas(), cublasStrsm_v2),
                                   DOPPIO_FROM(Cublas(), cublasDtrsm_v2));
  const T one = 1;
  Cublas().Check(trsm(gpu::CublasHandle(), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER,
                      transpose ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, b.shape.cols,
                      b.shape.rows, &one, u.data, u.stride, b.data, b.stride),
                 kAction);
  gpu::AfterQueuing(kAction);
}

template void Cholesky(View<float>, int32*);
template void Cholesky(View<double>, int32*);
template void SolveTriangular(View<float>, bool, View<float>);
template void SolveTriangular(View<double>, bool, View<double>);

}  // namespace doppio::detail::kernels::cuda
