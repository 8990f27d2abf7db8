/// What CUDA code needs of the started GPU.
#pragma once

#include <cuda_runtime_api.h>

namespace doppio::detail::gpu {

/// Throws unless `status` is success. `action` completes "the GPU failed while ...".
void Check(cudaError_t status, const char* action);

/// The number of the started GPU, made current for the calling thread.
int CurrentDevice();

/// Where the calling thread queues its work.
cudaStream_t Stream();

/// Waits for that stream.
void Wait();

/// Follows everything that is queued. It waits if DOPPIO_SYNC=1 or the verbose level is 1 or more.
void AfterQueuing(const char* action);

}  // namespace doppio::detail::gpu
