#include "runtime/cuda/library.h"

#include <cublas_v2.h>
#include <curand.h>
#include <cusolverDn.h>
#include <cusparse.h>
#include <dlfcn.h>

#include <atomic>

#include "base/check.h"
#include "doppio/base/random.h"
#include "runtime/gpu.h"
#include "runtime/memory/free-memory.h"

namespace doppio::detail::gpu {
namespace {

const Library& Cusparse() {
  static const Library kLibrary("cusparse", CUSPARSE_VER_MAJOR);
  return kLibrary;
}

const Library& Curand() {
  static const Library kLibrary("curand", CURAND_VER_MAJOR);
  return kLibrary;
}

std::atomic<uint64> curand_seedings{1};
std::vector<std::string> pip_folders;

}  // namespace

void SetPipFolders(const std::vector<std::string>& folders) { pip_folders = folders; }

// A process has one library of a name, and PyTorch needs that to be pip's; so those come first.
Library::Library(const char* name, int version) : file_(fmt::format("lib{}.so.{}", name, version)) {
  std::vector<std::string> packages = pip_folders, folders;
  packages.emplace_back("$ORIGIN/../../nvidia");  // Beside a wheel, for its command.
  for (const std::string& nvidia : packages) {
    folders.push_back(fmt::format("{}/cu{}/lib/", nvidia, CUDART_VERSION / 1000));
    folders.push_back(fmt::format("{}/{}/lib/", nvidia, name));
  }
  folders.insert(folders.end(), {"", DOPPIO_CUDA_LIBRARY_DIR "/", "/usr/local/cuda/lib64/"});
  library_ = dlopen(file_.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  for (size_t i = 0; library_ == nullptr && i < folders.size(); ++i) {
    library_ = dlopen((folders[i] + file_).c_str(), RTLD_LAZY | RTLD_LOCAL);
  }
  if (library_ == nullptr) {
    Fail(
        "cannot load {}; add its folder to LD_LIBRARY_PATH, or with doppio from pip, install "
        "nvidia-{}{}",
        file_, name, CUDART_VERSION < 13000 ? "-cu12" : "");
  }
}

void* Library::FindSymbol(const char* symbol) const {
  void* function = dlsym(library_, symbol);
  if (function == nullptr) Fail("the installed {} lacks {}", file_, symbol);
  return function;
}

void Library::Check(int status, const char* action) const {
  if (status == 0) return;
  size_t free = 0;
  size_t total = 0;
  cudaMemGetInfo(&free, &total);  // They report a full GPU under several codes.
  const std::string message = fmt::format(
      "the GPU failed while {}: {} gave the status {} ({} bytes of GPU memory are free)", action,
      file_, status, free);
  constexpr size_t kTooLittleToStart = size_t{64} << 20;
  if (total > 0 && free < kTooLittleToStart) throw GpuFullError(message);
  throw Error(message);
}

const Library& Driver() {
  static const Library kLibrary("cuda", 1);
  return kLibrary;
}

const Library& Cublas() {
  static const Library kLibrary("cublas", CUBLAS_VER_MAJOR);
  return kLibrary;
}

const Library& Cusolver() {
  static const Library kLibrary("cusolver", CUSOLVER_VER_MAJOR);
  return kLibrary;
}

cublasContext* CublasHandle() {
  thread_local ThreadHandle handle(Cublas(), DOPPIO_FROM(Cublas(), cublasCreate_v2),
                                   DOPPIO_FROM(Cublas(), cublasDestroy_v2),
                                   DOPPIO_FROM(Cublas(), cublasSetStream_v2));
  cublasContext* bound = handle.Get();
  if (Recording* recording = Recording::Current()) {
    // Without a workspace, cuBLAS would allocate within the graph. Binding the next stream undoes
    // this. The size is its own default on Hopper, so it picks the same algorithms; but branches
    // are many.
    const size_t bytes = size_t{recording->Branch() == 0 ? 32U : 8U} << 20;
    Cublas().Check(DOPPIO_FROM(Cublas(), cublasSetWorkspace_v2)(
                       bound, recording->Fixture(Recording::kForBlas, bytes), bytes),
                   "recording a product");
  }
  return bound;
}

cusolverDnContext* CusolverHandle() {
  thread_local ThreadHandle handle(Cusolver(), DOPPIO_FROM(Cusolver(), cusolverDnCreate),
                                   DOPPIO_FROM(Cusolver(), cusolverDnDestroy),
                                   DOPPIO_FROM(Cusolver(), cusolverDnSetStream));
  return handle.Get();
}

cusparseContext* CusparseHandle() {
  thread_local ThreadHandle handle(Cusparse(), DOPPIO_FROM(Cusparse(), cusparseCreate),
                                   DOPPIO_FROM(Cusparse(), cusparseDestroy),
                                   DOPPIO_FROM(Cusparse(), cusparseSetStream));
  return handle.Get();
}

curandGenerator_st* CurandHandle() {
  const auto create = [](curandGenerator_t* generator) {
    return DOPPIO_FROM(Curand(), curandCreateGenerator)(generator, CURAND_RNG_PSEUDO_DEFAULT);
  };
  thread_local ThreadHandle handle(Curand(), create, DOPPIO_FROM(Curand(), curandDestroyGenerator),
                                   DOPPIO_FROM(Curand(), curandSetStream));
  thread_local uint64 seedings = 0;
  if (const uint64 wanted = curand_seedings; std::exchange(seedings, wanted) != wanted) {
    Curand().Check(DOPPIO_FROM(Curand(), curandSetPseudoRandomGeneratorSeed)(
                       handle.Get(), NextRandomStream().At(0).low),
                   "seeding cuRAND");
    Curand().Check(DOPPIO_FROM(Curand(), curandSetGeneratorOffset)(handle.Get(), 0),
                   "seeding cuRAND");
  }
  return handle.Get();
}

void ReseedCurand() { ++curand_seedings; }

}  // namespace doppio::detail::gpu
