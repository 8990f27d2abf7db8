/// Kaldi's class for a vector or a matrix in NumPy's .npy format.
#pragma once

#include <iosfwd>
#include <vector>

#include "doppio/matrix/matrix.h"

namespace doppio {

/// An array of one or two dimensions. Its elements lie row by row, with no gaps.
template <class Real>
class DOPPIO_API NumpyArray {
 public:
  NumpyArray() = default;
  // NOLINTBEGIN(google-explicit-constructor): it stands in for a matrix or a vector.
  NumpyArray(const MatrixBase<Real>& a);
  NumpyArray(const VectorBase<Real>& v);
  /// These views throw if the array has the other number of dimensions.
  operator SubMatrix<Real>() const;
  operator SubVector<Real>() const;
  // NOLINTEND(google-explicit-constructor)

  /// Both throw unless `binary` is true. Read converts integers, the other precision, and
  /// Fortran's order.
  void Read(std::istream& in, bool binary);
  void Write(std::ostream& out, bool binary) const;

  const std::vector<int>& Shape() const { return shape_; }
  int NumElements() const { return static_cast<int>(elements_.size()); }
  Real* Data() { return elements_.data(); }
  const Real* Data() const { return elements_.data(); }
  Real& operator[](int i) { return elements_.at(i); }
  Real operator[](int i) const { return elements_.at(i); }

  // NOLINTBEGIN(readability-identifier-naming)
  Real* begin() { return Data(); }
  Real* end() { return Data() + elements_.size(); }
  const Real* begin() const { return Data(); }
  const Real* end() const { return Data() + elements_.size(); }
  // NOLINTEND(readability-identifier-naming)

 private:
  std::vector<int> shape_ = {0};
  std::vector<Real> elements_;
};

}  // namespace doppio
