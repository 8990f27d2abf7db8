// lapack.h and the CPU's half of triangular.h. LAPACK is column-major, so it sees each view's
// transpose.

#include "kernels/cpu/lapack.h"

#include "base/check.h"
#include "doppio/kernels/cpu/tiling.h"
#include "doppio/runtime/threads.h"
#include "kernels/cpu/serial-blas.h"
#include "kernels/triangular.h"

// OpenBLAS has these Fortran routines, but no header for them. The last arguments are the lengths
// of the strings.
// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define DOPPIO_DECLARE_LAPACK(x, T)                                                                \
  void x##potrf_(const char*, const int*, T*, const int*, int*, size_t);                           \
  void x##getrf_(const int*, const int*, T*, const int*, int*, int*);                              \
  void x##getri_(const int*, T*, const int*, const int*, T*, const int*, int*);                    \
  void x##gesdd_(const char*, const int*, const int*, T*, const int*, T*, T*, const int*, T*,      \
                 const int*, T*, const int*, int*, int*, size_t);                                  \
  void x##syevd_(const char*, const char*, const int*, T*, const int*, T*, T*, const int*, int*,   \
                 const int*, int*, size_t, size_t);                                                \
  void x##sytrd_(const char*, const int*, T*, const int*, T*, T*, T*, T*, const int*, int*,        \
                 size_t);                                                                          \
  void x##orgtr_(const char*, const int*, T*, const int*, const T*, T*, const int*, int*, size_t); \
  void x##geev_(const char*, const char*, const int*, T*, const int*, T*, T*, T*, const int*, T*,  \
                const int*, T*, const int*, int*, size_t, size_t);
extern "C" {
DOPPIO_DECLARE_LAPACK(s, float)
DOPPIO_DECLARE_LAPACK(d, double)
}
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)
#define DOPPIO_LAPACK(name) DOPPIO_BY_PRECISION(T, DOPPIO_BLAS(s##name##_), DOPPIO_BLAS(d##name##_))

namespace doppio::detail::kernels::cpu {
namespace {

template <class T>
int Lead(const View<T>& a) {
  return static_cast<int>(Larger<int64>(a.stride, 1));
}

/// Calls run(work, &size, &status) to ask how large a workspace it needs, and then again with that
/// workspace.
template <class T, class Run>
void WithWorkspace(const char* task, Run run) {
  T wanted = 0;
  int size = -1;
  int status = 0;
  const auto call = [&](T* work) {
    const SerialBlas serial;
    run(work, &size, &status);
  };
  call(&wanted);
  const double enough = wanted * 1.001 + 1;  // A float may have rounded it down.
  if (wanted < 0 || enough > INT32_MAX) Fail("the matrix is too large for LAPACK's {}", task);
  size = static_cast<int>(enough);
  std::vector<T> work(size);
  if (status == 0) call(work.data());
  if (status != 0) Fail("LAPACK's {} failed with the status {}", task, status);
}

}  // namespace

std::string BlasCore() { return DOPPIO_BLAS(openblas_get_corename)(); }
std::string BlasConfig() { return DOPPIO_BLAS(openblas_get_config)(); }

template <class T>
void Cholesky(View<T> a, int32* status) {
  const SerialBlas serial;
  const int lead = Lead(a);
  DOPPIO_LAPACK(potrf)("L", &a.shape.rows, a.data, &lead, status, 1);
}

template <class T>
void SolveTriangular(View<T> u, bool transpose, View<T> b) {
  const Tiling strips{b.shape, {b.shape.rows, 256}};
  ParallelFor(strips.Count(), [&](int64 index) {
    const Tile strip = strips[index];
    const SerialBlas serial;
    DOPPIO_CBLAS(trsm)
    (CblasRowMajor, CblasLeft, CblasUpper, transpose ? CblasTrans : CblasNoTrans, CblasNonUnit,
     strip.shape.rows, strip.shape.cols, 1, u.data, Lead(u), b.data + strip.col, Lead(b));
  });
}

template <class T>
void MultiplySymmetric(int32 n, T alpha, const T* packed, const T* x, int32 x_step, T beta, T* y,
                       int32 y_step) {
  const SerialBlas serial;
  DOPPIO_CBLAS(spmv)
  (CblasRowMajor, CblasLower, n, alpha, packed, x, x_step, beta, y, y_step);
}

template <class T>
void MultiplyTriangular(int32 n, const T* packed, bool transpose, T* v) {
  const SerialBlas serial;
  DOPPIO_CBLAS(tpmv)
  (CblasRowMajor, CblasLower, transpose ? CblasTrans : CblasNoTrans, CblasNonUnit, n, packed, v, 1);
}

template <class T>
std::vector<int32> FactorLu(View<T> a) {
  const int lead = Lead(a);
  std::vector<int32> exchanges(a.shape.rows);
  const SerialBlas serial;
  int first_zero = 0;
  DOPPIO_LAPACK(getrf)(&a.shape.rows, &a.shape.rows, a.data, &lead, exchanges.data(), &first_zero);
  return exchanges;
}

template <class T>
void InvertLu(View<T> a, const std::vector<int32>& exchanges) {
  const int lead = Lead(a);
  WithWorkspace<T>("inversion", [&](T* work, const int* size, int* status) {
    DOPPIO_LAPACK(getri)(&a.shape.rows, a.data, &lead, exchanges.data(), work, size, status);
  });
}

template <class T>
void Svd(View<T> a, T* s, View<T> u, View<T> vt) {
  const int leads[] = {Lead(a), Lead(vt), Lead(u)};
  std::vector<int> indexes(8 * int64{Smaller(a.shape.rows, a.shape.cols)});
  WithWorkspace<T>("singular value decomposition", [&](T* work, const int* size, int* status) {
    DOPPIO_LAPACK(gesdd)
    (u.data == nullptr ? "N" : "S", &a.shape.cols, &a.shape.rows, a.data, &leads[0], s, vt.data,
     &leads[1], u.data, &leads[2], work, size, indexes.data(), status, 1);
  });
}

template <class T>
void SymmetricEig(View<T> a, T* values, bool want_vectors) {
  const int lead = Lead(a);
  const int index_count = 3 + 5 * a.shape.rows;
  std::vector<int> indexes(index_count);
  WithWorkspace<T>("eigendecomposition", [&](T* work, const int* size, int* status) {
    DOPPIO_LAPACK(syevd)
    (want_vectors ? "V" : "N", "L", &a.shape.rows, a.data, &lead, values, work, size,
     indexes.data(), &index_count, status, 1, 1);
  });
}

template <class T>
void Tridiagonalize(View<T> a, T* diagonal, T* beside) {
  const int lead = Lead(a);
  std::vector<T> reflectors(a.shape.rows);
  WithWorkspace<T>("tridiagonal reduction", [&](T* work, const int* size, int* status) {
    DOPPIO_LAPACK(sytrd)
    ("U", &a.shape.rows, a.data, &lead, diagonal, beside, reflectors.data(), work, size, status, 1);
  });
  WithWorkspace<T>("tridiagonal reduction", [&](T* work, const int* size, int* status) {
    DOPPIO_LAPACK(orgtr)
    ("U", &a.shape.rows, a.data, &lead, reflectors.data(), work, size, status, 1);
  });
}

template <class T>
void EigOfTranspose(View<T> a, T* real, T* imaginary, View<T> vectors) {
  const int leads[] = {Lead(a), 1, Lead(vectors)};
  WithWorkspace<T>("eigendecomposition", [&](T* work, const int* size, int* status) {
    DOPPIO_LAPACK(geev)
    ("N", "V", &a.shape.rows, a.data, &leads[0], real, imaginary, nullptr, &leads[1], vectors.data,
     &leads[2], work, size, status, 1, 1);
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define DOPPIO_INSTANTIATE(T)                                                         \
  template void Cholesky(View<T>, int32*);                                            \
  template void SolveTriangular(View<T>, bool, View<T>);                              \
  template void MultiplySymmetric(int32, T, const T*, const T*, int32, T, T*, int32); \
  template void Tridiagonalize(View<T>, T*, T*);                                      \
  template void MultiplyTriangular(int32, const T*, bool, T*);                        \
  template std::vector<int32> FactorLu(View<T>);                                      \
  template void InvertLu(View<T>, const std::vector<int32>&);                         \
  template void Svd(View<T>, T*, View<T>, View<T>);                                   \
  template void SymmetricEig(View<T>, T*, bool);                                      \
  template void EigOfTranspose(View<T>, T*, T*, View<T>);
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_INSTANTIATE(float)
DOPPIO_INSTANTIATE(double)

}  // namespace doppio::detail::kernels::cpu
