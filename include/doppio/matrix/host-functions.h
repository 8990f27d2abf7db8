/// The free functions that only the host classes have. Each flag belongs to the matrix before it.
#pragma once

#include "doppio/matrix/packed-matrix.h"

namespace doppio {

/// Puts s in falling order, or that of its magnitudes, and moves U's columns and Vt's rows along.
/// Either may be null.
template <class Real>
DOPPIO_API void SortSvd(VectorBase<Real>* s, detail::Given<MatrixBase<Real>>* u,
                        detail::Given<MatrixBase<Real>>* vt = nullptr, bool by_magnitude = true);

/// The D of MatrixBase::Eig, from the two parts of the eigenvalues.
template <class Real>
DOPPIO_API void CreateEigenvalueMatrix(const VectorBase<Real>& real,
                                       const VectorBase<Real>& imaginary, MatrixBase<Real>* d);

/// Raises a complex number to its principal power. Returns false, and leaves it, if it is real and
/// negative, or if it is 0 and the power is negative.
template <class Real>
DOPPIO_API bool AttemptComplexPower(Real* re, Real* im, detail::Given<Real> power);

/// The first rows of the orthonormal DCT-II. With N columns, (k, n) is
/// sqrt(2 / N) cos(pi k (n + 1/2) / N), but row 0 is sqrt(1 / N).
template <class Real>
DOPPIO_API void ComputeDctMatrix(MatrixBase<Real>* a);

/// U's rows become the top eigenvectors of X' X, largest first; X is not centred. U has no more
/// rows than either side of X. `a`, unless null, gets X U'. The result is always exact.
template <class Real>
DOPPIO_API void ComputePca(const MatrixBase<Real>& x, MatrixBase<Real>* u,
                           detail::Given<MatrixBase<Real>>* a, bool log_eigenvalues = false,
                           bool exact = true);

/// With Z = alpha u v', adds max(Z, 0) to `plus`, and max(-Z, 0) to `minus`.
template <class Real>
DOPPIO_API void AddOuterProductPlusMinus(detail::Given<Real> alpha, const VectorBase<Real>& u,
                                         const VectorBase<Real>& v, MatrixBase<Real>* plus,
                                         MatrixBase<Real>* minus);

/// BLAS's y = beta y + alpha A x, for the elements of an SpMatrix of n rows.
template <class Real>
DOPPIO_API void cblas_Xspmv(  // NOLINT(readability-identifier-naming)
    int32 n, detail::Given<Real> alpha, const Real* packed, const Real* x, int32 x_step,
    detail::Given<Real> beta, Real* y, int32 y_step);

// The trace of the product.

template <class Real>
Real TraceMat(const MatrixBase<Real>& a) {
  return a.Trace();
}

template <class Real>
DOPPIO_API Real TraceMatMatMat(const MatrixBase<Real>& a, MatrixTransposeType ta,
                               const MatrixBase<Real>& b, MatrixTransposeType tb,
                               const MatrixBase<Real>& c, MatrixTransposeType tc);

template <class Real>
DOPPIO_API Real TraceMatMatMatMat(const MatrixBase<Real>& a, MatrixTransposeType ta,
                                  const MatrixBase<Real>& b, MatrixTransposeType tb,
                                  const MatrixBase<Real>& c, MatrixTransposeType tc,
                                  const MatrixBase<Real>& d, MatrixTransposeType td);

template <class Real>
Real TraceSpMat(const SpMatrix<Real>& a, const MatrixBase<Real>& b) {
  return TraceMatMat(Matrix<Real>(a), b, kTrans);
}

template <class Real>
Real TraceMatSpMat(const MatrixBase<Real>& a, MatrixTransposeType ta, const SpMatrix<Real>& b,
                   const MatrixBase<Real>& c, MatrixTransposeType tc) {
  return TraceMatMatMat(a, ta, Matrix<Real>(b), kNoTrans, c, tc);
}

template <class Real>
Real TraceMatSpMatSp(const MatrixBase<Real>& a, MatrixTransposeType ta, const SpMatrix<Real>& b,
                     const MatrixBase<Real>& c, MatrixTransposeType tc, const SpMatrix<Real>& d) {
  return TraceMatMatMatMat(a, ta, Matrix<Real>(b), kNoTrans, c, tc, Matrix<Real>(d), kNoTrans);
}

/// The dot product of the stored triangles.
template <class Real>
Real TraceSpSpLower(const SpMatrix<Real>& a, const SpMatrix<Real>& b) {
  return VecVec(SubVector<Real>(a), SubVector<Real>(b));
}

/// u' A v
template <class Real>
Real VecSpVec(const VectorBase<Real>& u, const SpMatrix<Real>& a, const VectorBase<Real>& v) {
  Vector<Real> product(a.NumRows(), kUndefined);
  product.AddSpVec(1, a, v, 0);
  return VecVec(u, product);
}

}  // namespace doppio
