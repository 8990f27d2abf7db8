#pragma once

#include <cblas.h>
#include <omp.h>

namespace doppio::detail::kernels::cpu {

/// While it lives, OpenBLAS stays on the calling thread. Its own threads would make results depend
/// on their number, and fight OpenMP's for the cores.
class SerialBlas {
 public:
  SerialBlas() {
    [[maybe_unused]] static const bool kOnce = [] {
      if (openblas_get_parallel() == OPENBLAS_THREAD) openblas_set_num_threads(1);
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
