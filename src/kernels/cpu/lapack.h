/// LAPACK and the packed BLAS, on the host. No operand is empty, and each call destroys `a`.
#pragma once

#include <string>
#include <vector>

#include "doppio/kernels/view.h"

namespace doppio::detail::kernels::cpu {

/// The processor type that OpenBLAS chose its kernels for, and its version and build options.
DOPPIO_INTERNAL std::string BlasCore();
DOPPIO_INTERNAL std::string BlasConfig();

/// y = beta y + alpha A x, for a symmetric A in packed storage. The steps are BLAS's increments.
template <class T>
void MultiplySymmetric(int32 n, T alpha, const T* packed, const T* x, int32 x_step, T beta, T* y,
                       int32 y_step);

/// v = op(A) v, for a lower triangular A in packed storage.
template <class T>
void MultiplyTriangular(int32 n, const T* packed, bool transpose, T* v);

/// Factorises A with row exchanges, which it returns, counted from 1. The product of the diagonal
/// is then the determinant, up to the sign of those exchanges.
template <class T>
std::vector<int32> FactorLu(View<T> a);

/// Turns those factors, whose diagonal has no 0, into the inverse.
template <class T>
void InvertLu(View<T> a, const std::vector<int32>& exchanges);

/// A = U diag(s) Vt, thin, with s falling. U and Vt both have null data, or neither has.
template <class T>
void Svd(View<T> a, T* s, View<T> u, View<T> vt);

/// The eigenvalues of a symmetric A, rising. If wanted, A's rows become the eigenvectors.
template <class T>
void SymmetricEig(View<T> a, T* values, bool want_vectors);

/// Finds the tridiagonal Q A Q' of a symmetric A, which becomes the orthogonal Q. `beside` gets the
/// elements next to the diagonal, one fewer than those on it.
template <class T>
void Tridiagonalize(View<T> a, T* diagonal, T* beside);

/// The eigenvalues of A', and in `vectors` a row for each eigenvector. A complex pair has the
/// positive imaginary part first, and its rows are the real and imaginary parts of that vector.
template <class T>
void EigOfTranspose(View<T> a, T* real, T* imaginary, View<T> vectors);

}  // namespace doppio::detail::kernels::cpu
