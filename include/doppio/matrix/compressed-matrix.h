/// Host matrices in Kaldi's compressed formats, of one or two bytes an element.
#pragma once

#include <iosfwd>
#include <vector>

#include "doppio/matrix/matrix.h"

namespace doppio {

enum CompressionMethod {
  kAutomaticMethod = 1,         ///< kSpeechFeature above 8 rows, else kTwoByteAuto
  kSpeechFeature = 2,           ///< a byte an element, between its column's quartiles
  kTwoByteAuto = 3,             ///< 16 bits, from the least element to the largest
  kTwoByteSignedInteger = 4,    ///< the integers from -32768 to 32767
  kOneByteAuto = 5,             ///< 8 bits, from the least element to the largest
  kOneByteUnsignedInteger = 6,  ///< the integers from 0 to 255
  kOneByteZeroOne = 7,          ///< 8 bits, from 0 to 1
};

/// Kaldi's lossy storage of a host matrix, bit for bit. A method that takes its range from the
/// elements throws unless they are finite.
class DOPPIO_API CompressedMatrix {
 public:
  CompressedMatrix() = default;
  template <class Real>
  explicit CompressedMatrix(const MatrixBase<Real>& a,
                            CompressionMethod method = kAutomaticMethod) {
    CopyFromMat(a, method);
  }
  /// Copies a block of another. With `pad`, rows beyond its ends repeat the nearest one.
  CompressedMatrix(const CompressedMatrix& a, MatrixIndexT row, MatrixIndexT rows, MatrixIndexT col,
                   MatrixIndexT cols, bool pad = false);

  template <class Real>
  CompressedMatrix& operator=(const MatrixBase<Real>& a) {
    CopyFromMat(a);
    return *this;
  }

  MatrixIndexT NumRows() const { return codes_.empty() ? 0 : shape_.rows; }
  MatrixIndexT NumCols() const { return codes_.empty() ? 0 : shape_.cols; }
  void Clear() { *this = CompressedMatrix(); }
  void Swap(CompressedMatrix* other) noexcept { std::swap(*this, *other); }
  void Scale(float factor) {
    low_ *= factor;
    span_ *= factor;
  }

  /// Resizes.
  template <class Real>
  void CopyFromMat(const MatrixBase<Real>& a, CompressionMethod method = kAutomaticMethod);
  template <class Real>
  void CopyToMat(MatrixBase<Real>* a, MatrixTransposeType t = kNoTrans) const;
  /// The block of A's size that starts at (row, col).
  template <class Real>
  void CopyToMat(MatrixIndexT row, MatrixIndexT col, MatrixBase<Real>* a) const;
  template <class Real>
  void CopyRowToVec(MatrixIndexT r, VectorBase<Real>* v) const;
  template <class Real>
  void CopyColToVec(MatrixIndexT c, VectorBase<Real>* v) const;

  /// Text, and an empty matrix, take the plain form. Read compresses a plain matrix.
  void Write(std::ostream& out, bool binary) const;
  void Read(std::istream& in, bool binary);

 private:
  /// The tokens CM, CM2 and CM3.
  enum Format { kQuartiles, kTwoBytes, kOneByte };

  void Allocate(Format format, detail::Shape shape);
  int64 CodeBytes() const { return shape_.Size() * (format_ == kTwoBytes ? 2 : 1); }
  /// Where an element's code starts. kQuartiles runs column by column.
  int64 Offset(int64 r, int64 c) const {
    if (format_ == kQuartiles) return c * shape_.rows + r;
    return (r * shape_.cols + c) * (format_ == kTwoBytes ? 2 : 1);
  }

  Format format_ = kQuartiles;
  float low_ = 0;
  float span_ = 0;
  detail::Shape shape_;
  std::vector<uint16> quartiles_;  ///< four for each column, in kQuartiles
  std::vector<uint8> codes_;
};

}  // namespace doppio
