/// Matrices on the device: the GPU once CuDevice has selected one, until then the host. Their
/// methods are in matrix/matrix-ops.h and matrix/owners.h.
#pragma once

#include "doppio/cudamatrix/cu-vector.h"
#include "doppio/matrix/cu-math.h"
#include "doppio/matrix/matrix.h"

namespace doppio {

template <class Real>
class DOPPIO_API CuSubMatrix;
template <class Real>
class DOPPIO_API CuBlockMatrix;

template <class Real>
class DOPPIO_API CuMatrixBase : public MatrixOps<Real, detail::Device> {
  using Ops = MatrixOps<Real, detail::Device>;

 public:
  CuValue<Real> operator()(MatrixIndexT r, MatrixIndexT c) { return this->Address(r, c); }
  Real operator()(MatrixIndexT r, MatrixIndexT c) const {
    return CuValue<Real>(this->Address(r, c));
  }

  CuSubVector<Real> Row(MatrixIndexT r) const { return {*this, r}; }
  CuSubMatrix<Real> Range(MatrixIndexT row, MatrixIndexT rows, MatrixIndexT col,
                          MatrixIndexT cols) const {
    return {*this, row, rows, col, cols};
  }
  CuSubMatrix<Real> RowRange(MatrixIndexT row, MatrixIndexT rows) const {
    return Range(row, rows, 0, this->NumCols());
  }
  CuSubMatrix<Real> ColRange(MatrixIndexT col, MatrixIndexT cols) const {
    return Range(0, this->NumRows(), col, cols);
  }

  /// The same elements as a host matrix. Throws once a GPU is selected.
  MatrixBase<Real>& Mat() { return detail::AsHost<MatrixBase<Real>>("Mat", *this); }
  const MatrixBase<Real>& Mat() const { return detail::AsHost<MatrixBase<Real>>("Mat", *this); }

  /// These overloads take a factor that is on the device.
  using Ops::AddMat;
  using Ops::Scale;
  void Scale(const CuScalar<Real>& factor);
  void AddMat(const CuScalar<Real>& alpha, const Ops& a, MatrixTransposeType t = kNoTrans);

  /// These overloads take the indexes on the host.
  using Ops::CopyCols;
  using Ops::CopyRows;
  void CopyCols(const Ops& a, const std::vector<int32>& ix) { CopyCols(a, CuArray<int32>(ix)); }
  void CopyRows(const Ops& a, const std::vector<int32>& ix) { CopyRows(a, CuArray<int32>(ix)); }

  /// S = op(B), with zeros off the blocks.
  void CopyFromBlock(const CuBlockMatrix<Real>& b, MatrixTransposeType t = kNoTrans);
  /// S = beta S + alpha op(A) op(B)
  void AddMatBlock(Real alpha, const CuMatrixBase& a, MatrixTransposeType ta,
                   const CuBlockMatrix<Real>& b, MatrixTransposeType tb, Real beta);

  /// |S - I|^2 <= tolerance NumRows(), in the Frobenius norm.
  bool IsUnit(Real tolerance = 0.001) const {
    return this->SquaredDistanceFromUnit() <= tolerance * this->NumRows();
  }

  /// The first column of each row's maximum, or -1 if the row is all NaN or -inf.
  void FindRowMaxId(CuArray<int32>* ids) const {
    ids->Resize(this->NumRows(), kUndefined);
    this->WriteRowMaxIds(ids->Data());
  }

 protected:
  CuMatrixBase() = default;
  ~CuMatrixBase() = default;
};

/// Owns its elements.
template <class Real>
class DOPPIO_API CuMatrix : public detail::MatrixOwner<CuMatrixBase<Real>> {
 public:
  using detail::MatrixOwner<CuMatrixBase<Real>>::MatrixOwner;
  CuMatrix() = default;
  explicit CuMatrix(const CuBlockMatrix<Real>& b, MatrixTransposeType t = kNoTrans)
      : CuMatrix(t == kTrans ? b.NumCols() : b.NumRows(), t == kTrans ? b.NumRows() : b.NumCols(),
                 kUndefined) {
    this->CopyFromBlock(b, t);
  }

  CuMatrix& operator=(const CuMatrixBase<Real>& a) {
    this->Assign(a);
    return *this;
  }
  CuMatrix& operator=(const MatrixBase<Real>& a) {
    this->Assign(a);
    return *this;
  }
};

/// A view. It owns nothing, copies are shallow, and a view of a const matrix is writable.
template <class Real>
class DOPPIO_API CuSubMatrix : public CuMatrixBase<Real> {
 public:
  CuSubMatrix(const CuMatrixBase<Real>& a, MatrixIndexT row, MatrixIndexT rows, MatrixIndexT col,
              MatrixIndexT cols) {
    this->PointAt(a, row, rows, col, cols);
  }
  /// The stride may be below the width, down to 0, except for AddMatMat.
  CuSubMatrix(const Real* data, MatrixIndexT rows, MatrixIndexT cols, MatrixIndexT stride) {
    this->PointAt(data, rows, cols, stride);
  }
  CuSubMatrix(const CuSubMatrix& other) : CuMatrixBase<Real>() { this->view_ = other.view_; }
  CuSubMatrix& operator=(const CuSubMatrix&) = delete;
};

/// c[i] = beta c[i] + alpha op(a[i]) op(b[i]). Results that overlap are written in order.
template <class Real>
void AddMatMatBatched(detail::Given<Real> alpha, const std::vector<CuSubMatrix<Real>*>& c,
                      const std::vector<CuSubMatrix<Real>*>& a, MatrixTransposeType ta,
                      const std::vector<CuSubMatrix<Real>*>& b, MatrixTransposeType tb,
                      detail::Given<Real> beta) {
  if (a.size() != c.size() || b.size() != c.size())
    throw Error("AddMatMatBatched: the three lists differ in length");
  std::vector<detail::Factors<Real>> each(c.size());
  for (size_t i = 0; i < c.size(); ++i) each[i] = {c[i]->View(), a[i]->View(), b[i]->View()};
  detail::MultiplyEach<Real>("AddMatMatBatched", detail::Device{}, alpha, each, ta, tb, beta);
}

/// Copies `count` matrices within the device. No target may overlap another, or a source. The
/// arrays that describe them are the host's.
template <class Real>
DOPPIO_API void cuda_batched_copy_mats(  // NOLINT(readability-identifier-naming)
    int32 count, const int32* rows, const int32* cols, const Real* const* from,
    const int32* from_strides, Real* const* to, const int32* to_strides);

}  // namespace doppio
