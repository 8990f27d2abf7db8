/// OpenBLAS is loaded at its first use. Binding its symbols and starting its threads would double
/// the time that a process takes to start, and most commands multiply no matrices.
#pragma once

#include <cblas.h>
#include <omp.h>

#include "doppio/kernels/by-precision.h"

/// OpenBLAS's function of that name, with the type that its declaration gives it.
#define DOPPIO_BLAS(name)                                                                \
  ([] {                                                                                  \
    static auto* const kFunction = reinterpret_cast<decltype(name)*>(FindInBlas(#name)); \
    return kFunction;                                                                    \
  }())
/// The same for the precision T.
#define DOPPIO_CBLAS(name) \
  DOPPIO_BY_PRECISION(T, DOPPIO_BLAS(cblas_s##name), DOPPIO_BLAS(cblas_d##name))

namespace doppio::detail::kernels::cpu {

/// Throws if the library or the symbol is missing.
void* FindInBlas(const char* symbol);

/// While it lives, OpenBLAS stays on the calling thread. Its own threads would make results depend
/// on their number, and fight OpenMP's for the cores.
class SerialBlas {
 public:
  SerialBlas() {
    [[maybe_unused]] static const bool kOnce = [] {
      if (DOPPIO_BLAS(openblas_get_parallel)() == OPENBLAS_THREAD)
        DOPPIO_BLAS(openblas_set_num_threads)(1);
      return true;
    }();
    omp_set_num_threads(1);  // What an OpenMP build of it goes by.
  }
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas() { omp_set_num_threads(threads_); }

 private:
  int threads_ = omp_get_max_threads();
};

}  // namespace doppio::detail::kernels::cpu
