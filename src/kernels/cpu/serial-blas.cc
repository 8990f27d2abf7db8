#include "doppio/kernels/cpu/serial-blas.h"

#include <dlfcn.h>

#include "doppio/base/check.h"

namespace doppio::detail::kernels::cpu {

void* FindInBlas(const char* symbol) {
  // A wheel's own, then on the loader's path, then where the build found it.
  static void* const kLibrary = [] {
    for (const char* file :
         {"$ORIGIN/libdoppio-blas.so", "libopenblas.so.0", DOPPIO_BLAS_LIBRARY}) {
      if (void* library = dlopen(file, RTLD_LAZY | RTLD_LOCAL)) return library;
    }
    Fail("cannot load libopenblas.so.0; install OpenBLAS, or add its folder to LD_LIBRARY_PATH");
  }();
  void* function = dlsym(kLibrary, symbol);
  if (function == nullptr) Fail("the installed OpenBLAS lacks {}", symbol);
  return function;
}

}  // namespace doppio::detail::kernels::cpu
