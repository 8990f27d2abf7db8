// Making views.

#include "matrix/bodies.h"

namespace doppio {

template <class Real, class Space>
void MatrixOps<Real, Space>::PointAt(const Mat& a, MatrixIndexT row, MatrixIndexT rows,
                                     MatrixIndexT col, MatrixIndexT cols) {
  CheckShape("Range", {rows, cols});
  if (rows == 0) return;
  CheckRange("Range", "rows", row, rows, a.NumRows());
  CheckRange("Range", "columns", col, cols, a.NumCols());
  view_ = {a.View().Row(row) + col, {rows, cols}, a.Stride()};
}

template <class Real, class Space>
void MatrixOps<Real, Space>::PointAt(const Real* data, MatrixIndexT rows, MatrixIndexT cols,
                                     MatrixIndexT stride) {
  CheckShape("SubMatrix", {rows, cols});
  if (rows == 0) return;
  const MatrixIndexT least = kIsHost<Space> ? cols : 0;
  if (stride < least) Fail("SubMatrix: the stride is {} but must be at least {}", stride, least);
  view_ = {const_cast<Real*>(data), {rows, cols}, stride};
}

template <class Real, class Space>
void VectorOps<Real, Space>::PointAt(const Vec& v, MatrixIndexT offset, MatrixIndexT dim) {
  CheckRange("Range", "elements", offset, dim, v.Dim());
  PointAt(v.Data() + offset, dim);
}

template <class Real, class Space>
void VectorOps<Real, Space>::PointAt(const Real* data, MatrixIndexT dim) {
  CheckLength("SubVector", dim);
  data_ = const_cast<Real*>(data);
  dim_ = dim;
}

#define DOPPIO_INSTANTIATE(Real, Space)                                                  \
  template void MatrixOps<Real, Space>::PointAt(const Mat&, MatrixIndexT, MatrixIndexT,  \
                                                MatrixIndexT, MatrixIndexT);             \
  template void MatrixOps<Real, Space>::PointAt(const Real*, MatrixIndexT, MatrixIndexT, \
                                                MatrixIndexT);                           \
  template void VectorOps<Real, Space>::PointAt(const Vec&, MatrixIndexT, MatrixIndexT); \
  template void VectorOps<Real, Space>::PointAt(const Real*, MatrixIndexT);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
