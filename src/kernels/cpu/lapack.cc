#include "doppio/kernels/cpu/lapack.h"

#include <vector>

#include "doppio/base/check.h"
#include "doppio/kernels/cpu/serial-blas.h"

// OpenBLAS has LAPACK's Fortran routines, but no header for them. The last two arguments are the
// lengths of the strings.
extern "C" void dsyevd_(  // NOLINT(readability-identifier-naming)
    const char* job, const char* triangle, const blasint* n, double* a, const blasint* stride,
    double* eigenvalues, double* work, const blasint* work_size, blasint* int_work,
    const blasint* int_work_size, blasint* info, size_t, size_t);

namespace doppio::detail::kernels::cpu {

void SymmetricEigen(View<double> a, double* eigenvalues) {
  const blasint n = a.shape.rows;
  const auto stride = static_cast<blasint>(a.stride);
  const blasint work_size = 1 + 6 * n + 2 * n * n;
  const blasint int_work_size = 3 + 5 * n;
  std::vector<double> work(work_size);
  std::vector<blasint> int_work(int_work_size);
  blasint info = 0;
  const SerialBlas serial;
  dsyevd_("V", "L", &n, a.data, &stride, eigenvalues, work.data(), &work_size, int_work.data(),
          &int_work_size, &info, 1, 1);
  DOPPIO_CHECK(info == 0, "LAPACK's dsyevd failed with code {} on a {}x{} matrix", info, n, n);
}

}  // namespace doppio::detail::kernels::cpu
