// runtime/gpu.h for a build without CUDA. Start throws, so nothing else here is reached.

#include "doppio/base/check.h"
#include "doppio/runtime/gpu.h"

namespace doppio::detail::gpu {
namespace {

[[noreturn]] void Absent() { Fail("this build of doppio has no CUDA support"); }

}  // namespace

void Start(std::optional<int> /*id*/) { Absent(); }
Properties GetProperties(std::optional<int> /*id*/) { Absent(); }
MemoryUsage GetMemoryUsage() { Absent(); }
std::string CudaVersion() { return ""; }
void* Allocate(size_t /*bytes*/) { Absent(); }
void Release(void* /*data*/) noexcept {}
void Copy(Route /*route*/, const Transfer& /*transfer*/) { Absent(); }
void Zero(void* /*data*/, size_t /*bytes*/) { Absent(); }
cublasContext* CublasHandle() { Absent(); }
curandGenerator_st* CurandHandle() { Absent(); }
cusolverDnContext* CusolverHandle() { Absent(); }
cusparseContext* CusparseHandle() { Absent(); }
void ReseedCurand() { Absent(); }
int TakeLastError() { Absent(); }
void WaitForAll() { Absent(); }
void LaunchEmptyKernel() { Absent(); }

}  // namespace doppio::detail::gpu
