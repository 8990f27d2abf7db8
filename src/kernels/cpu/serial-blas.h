/// Calling OpenBLAS, which serves the factorisations and the packed matrices. It is loaded at its
/// first use: binding its symbols and starting its threads would double the time that a process
/// takes to start.
#pragma once

#include <cblas.h>

#include "base/loaded-function.h"
#include "kernels/by-precision.h"

/// OpenBLAS's function of that name, with the type that its declaration gives it.
#define DOPPIO_BLAS(name) DOPPIO_LOADED_FUNCTION(name, FindInBlas(#name))
/// The CBLAS function of that name for the precision T.
#define DOPPIO_CBLAS(name) \
  DOPPIO_BY_PRECISION(T, DOPPIO_BLAS(cblas_s##name), DOPPIO_BLAS(cblas_d##name))

namespace doppio::detail::kernels::cpu {

/// Throws if the library or the symbol is missing.
void* FindInBlas(const char* symbol);

/// Every computation in OpenBLAS is made while one of these lives.
///
/// OpenBLAS then stays on the calling thread, since its own threads would make results depend on
/// their number. The host program shares that setting, and gets its own back when the last
/// SerialBlas ends. The constructor waits while OpenBLAS has as many callers as its build can take.
/// It throws OutOfMemoryError if there is no memory for the buffer that OpenBLAS would try for ever
/// to map.
class SerialBlas {
 public:
  SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas();

 private:
  int openmp_threads_;
};

}  // namespace doppio::detail::kernels::cpu
