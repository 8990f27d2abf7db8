/// Lossy storage of activations on the device, as small integers.
#pragma once

#include "doppio/cudamatrix/cu-matrix.h"

namespace doppio {

class DOPPIO_API CuCompressedMatrixBase {
 public:
  virtual ~CuCompressedMatrixBase() = default;

  /// Resizes.
  virtual void CopyFromMat(const CuMatrixBase<float>& a) = 0;
  virtual void CopyToMat(CuMatrixBase<float>* a) const = 0;
  virtual MatrixIndexT NumRows() const = 0;
  virtual MatrixIndexT NumCols() const = 0;

  /// For programs whose BaseFloat is double.
  void CopyFromMat(const CuMatrixBase<double>& a) { CopyFromMat(CuMatrix<float>(a)); }
  void CopyToMat(CuMatrixBase<double>* a) const {
    CuMatrix<float> narrow(NumRows(), NumCols(), kUndefined);
    CopyToMat(&narrow);
    a->CopyFromMat(narrow);
  }
};

/// I is int8, uint8, int16 or uint16.
template <class I>
class DOPPIO_API CuCompressedMatrix : public CuCompressedMatrixBase {
 public:
  /// Keeps the nearest multiple of range / (the largest I) that I can hold, whatever `truncate`
  /// says. With a range of 0, which is for uint8, it keeps 1 where x > 0 and else 0.
  explicit CuCompressedMatrix(double range, bool truncate = true);

  using CuCompressedMatrixBase::CopyFromMat;
  using CuCompressedMatrixBase::CopyToMat;
  void CopyFromMat(const CuMatrixBase<float>& a) override;
  void CopyToMat(CuMatrixBase<float>* a) const override;
  MatrixIndexT NumRows() const override { return codes_.shape.rows; }
  MatrixIndexT NumCols() const override { return codes_.shape.cols; }

 private:
  float step_;
  detail::Buffer buffer_;
  detail::View<I> codes_;
};

enum CuCompressedMatrixType {
  kCompressedMatrixInt8 = 1,
  kCompressedMatrixUint8 = 2,
  kCompressedMatrixInt16 = 3,
  kCompressedMatrixUint16 = 4,
};

/// The caller deletes it.
DOPPIO_API CuCompressedMatrixBase* NewCuCompressedMatrix(CuCompressedMatrixType type, double range,
                                                         bool truncate = true);

}  // namespace doppio
