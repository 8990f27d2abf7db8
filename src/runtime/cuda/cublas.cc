#include "doppio/runtime/cuda/cublas.h"

#include <dlfcn.h>

#include <memory>
#include <string>

#include "doppio/base/check.h"
#include "doppio/runtime/cuda/context.h"

namespace doppio::detail::gpu {
namespace {

/// Looks on the loader's path, then in the toolkit that built us, then in the usual toolkit.
void* OpenLibrary(const std::string& name) {
  for (const char* folder : {"", DOPPIO_CUDA_LIBRARY_DIR "/", "/usr/local/cuda/lib64/"}) {
    if (void* library = dlopen((folder + name).c_str(), RTLD_LAZY | RTLD_LOCAL)) return library;
  }
  Fail("cannot load {}; add its folder to LD_LIBRARY_PATH", name);
}

template <class Function>
void Bind(void* library, const char* name, Function* function) {
  *function = reinterpret_cast<Function>(dlsym(library, name));
  if (*function == nullptr) Fail("the installed cuBLAS lacks {}", name);
}

using Handle = std::unique_ptr<cublasContext, decltype(Cublas::destroy)>;

Handle MakeHandle() {
  const Cublas& cublas = LoadCublas();
  cudaStream_t stream = Stream();
  cublasHandle_t raw = nullptr;
  Check(cublas.create(&raw), "starting cuBLAS");
  Handle handle(raw, cublas.destroy);
  Check(cublas.set_stream(raw, stream), "starting cuBLAS");
  return handle;
}

}  // namespace

const Cublas& LoadCublas() {
  static const Cublas kCublas = [] {
    void* library = OpenLibrary(fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR));
    Cublas cublas{};
    Bind(library, "cublasCreate_v2", &cublas.create);
    Bind(library, "cublasDestroy_v2", &cublas.destroy);
    Bind(library, "cublasSetStream_v2", &cublas.set_stream);
    Bind(library, "cublasGetStatusString", &cublas.status_string);
    Bind(library, "cublasGemmEx", &cublas.gemm);
    return cublas;
  }();
  return kCublas;
}

cublasHandle_t CublasHandle() {
  thread_local const Handle kHandle = MakeHandle();
  return kHandle.get();
}

void Check(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED) Check(cudaErrorMemoryAllocation, action);
  size_t free = 0;
  size_t total = 0;
  cudaMemGetInfo(&free, &total);  // cuBLAS reports a full GPU under several other codes too.
  Fail("the GPU failed while {}: {} ({} bytes of GPU memory are free)", action,
       LoadCublas().status_string(status), free);
}

}  // namespace doppio::detail::gpu
