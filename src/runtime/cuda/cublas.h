/// cuBLAS, loaded at run time: linking it would slow the start of every process, and stop it from
/// starting where the library is missing.
#pragma once

#include <cublas_v2.h>

namespace doppio::detail::gpu {

struct Cublas {
  decltype(&cublasCreate_v2) create;
  decltype(&cublasDestroy_v2) destroy;
  decltype(&cublasSetStream_v2) set_stream;
  decltype(&cublasGetStatusString) status_string;
  // Spelled out, since the header overloads this name.
  cublasStatus_t (*gemm)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                         const void*, const void*, cudaDataType, int, const void*, cudaDataType,
                         int, const void*, void*, cudaDataType, int, cublasComputeType_t,
                         cublasGemmAlgo_t);
};

/// Throws if the library cannot be found.
const Cublas& LoadCublas();

/// The calling thread's handle, bound to its stream.
cublasHandle_t CublasHandle();

void Check(cublasStatus_t status, const char* action);

}  // namespace doppio::detail::gpu
