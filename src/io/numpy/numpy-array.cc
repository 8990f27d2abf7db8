#include "doppio/io/numpy-array.h"

#include <ostream>

#include "base/check.h"
#include "io/numpy/npy.h"

namespace doppio {

template <class Real>
NumpyArray<Real>::NumpyArray(const MatrixBase<Real>& a)
    : shape_{a.NumRows(), a.NumCols()},
      elements_(detail::LengthOf("NumpyArray", a.View().shape.Size())) {
  SubVector<Real>(Data(), NumElements()).CopyRowsFromMat(a);
}

template <class Real>
NumpyArray<Real>::NumpyArray(const VectorBase<Real>& v)
    : shape_{v.Dim()}, elements_(v.Data(), v.Data() + v.Dim()) {}

template <class Real>
NumpyArray<Real>::operator SubMatrix<Real>() const {
  if (shape_.size() != 2) detail::Fail("NumpyArray: it is a vector, not a matrix");
  if (elements_.empty()) return {nullptr, 0, 0, 0};
  return {Data(), shape_[0], shape_[1], shape_[1]};
}

template <class Real>
NumpyArray<Real>::operator SubVector<Real>() const {
  if (shape_.size() != 1) detail::Fail("NumpyArray: it is a matrix, not a vector");
  return {Data(), NumElements()};
}

template <class Real>
void NumpyArray<Real>::Read(std::istream& in, bool binary) {
  DOPPIO_CHECK(binary, "a .npy file has no text form");
  detail::NpyReader reader(&in);
  const std::vector<int64>& shape = reader.Shape();
  DOPPIO_CHECK(shape.size() == 1 || shape.size() == 2,
               "the shape is {}, but must have one or two sides", reader.DescribeShape());
  const int64 rows = shape[0], cols = shape.size() == 2 ? shape[1] : 1;
  const std::vector<double> stored = reader.Read(detail::LengthOf(__func__, rows * cols));
  shape_.assign(shape.begin(), shape.end());
  elements_.resize(stored.size());
  for (int64 i = 0; i < std::ssize(stored); ++i) {
    elements_[reader.IsFortranOrder() ? i % rows * cols + i / rows : i] = stored[i];
  }
}

template <class Real>
void NumpyArray<Real>::Write(std::ostream& out, bool binary) const {
  DOPPIO_CHECK(binary, "a .npy file has no text form");
  detail::WriteNpy(out, elements_, std::vector<int64>(shape_.begin(), shape_.end()));
  detail::CheckWritten(out);
}

template class NumpyArray<float>;
template class NumpyArray<double>;

}  // namespace doppio
