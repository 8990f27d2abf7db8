/// The free functions that only the host classes have. Each flag belongs to the matrix before it.
#pragma once

#include "doppio/matrix/packed-matrix.h"

namespace doppio {

/// Puts s in falling order, or that of its magnitudes, and moves U's columns and Vt's rows along.
/// Either may be null.
template <class Real>
DOPPIO_API void SortSvd(VectorBase<Real>* s, detail::Given<MatrixBase<Real>>* u,
                        detail::Given<MatrixBase<Real>>* vt = nullptr, bool by_magnitude = true);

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
