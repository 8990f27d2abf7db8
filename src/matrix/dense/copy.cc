// Copies, within a space and between two.

#include "kernels/ops/elementwise.h"
#include "matrix/bodies.h"

namespace doppio {
namespace {

/// Between the host and the GPU only plain rows travel. The GPU converts and transposes.
template <class To, class From>
void CopyAcross(Route route, View<To> to, View<From> from, MatrixTransposeType t) {
  if constexpr (std::is_same_v<To, From>) {
    if (t == kNoTrans && to.stride >= to.shape.cols && from.stride >= from.shape.cols) {
      return CopyBytes(route, RowsOf(to, from));
    }
  }
  if (route.to_device) {
    // A host view overlaps itself only as one row repeated.
    const bool repeated = from.stride == 0;
    const Scratch<From> staged(route.device, {repeated ? 1 : from.shape.rows, from.shape.cols});
    CopyAcross(route, staged.View(),
               View<From>{from.data, staged.View().shape, repeated ? from.shape.cols : from.stride},
               kNoTrans);
    CopyView(route.device, to, route.device,
             repeated ? PerCol(staged.View(), from.shape.rows) : staged.View(), t);
  } else {
    const Scratch<To> staged(route.device, to.shape);
    CopyView(route.device, staged.View(), route.device, from, t);
    CopyAcross(route, to, staged.View(), kNoTrans);
  }
}

template <class T>
View<T> Column(const char* call, const View<T>& a, MatrixIndexT c) {
  if (a.shape.Size() == 0) return {};
  CheckRange(call, "columns", c, 1, a.shape.cols);
  return {a.data + c, {a.shape.rows, 1}, a.stride};
}

}  // namespace

template <class To, class ToSpace, class From, class FromSpace>
void detail::CopyView(ToSpace to_space, View<To> to, FromSpace from_space, View<From> from,
                      MatrixTransposeType t) {
  if (to.shape.Size() == 0) return;
  if (IsQueued(to_space) != IsQueued(from_space)) {
    return CopyAcross(RouteBetween(from_space, to_space), to, from, t);
  }
  WithOperand(from, t, [&](auto operand) { kernels::Map(to_space, ops::Copy{}, to, operand); });
}

template <class Real, class Space>
template <class Other, class OtherSpace>
void MatrixOps<Real, Space>::CopyFromMat(const MatrixOps<Other, OtherSpace>& a,
                                         MatrixTransposeType t) {
  DOPPIO_CHECK_SAME_SHAPE(*this, a, t);
  CopyView(Space{}, View(), OtherSpace{}, a.View(), t);
}

template <class Real, class Space>
template <class Other, class OtherSpace>
void MatrixOps<Real, Space>::CopyRowsFromVec(const VectorOps<Other, OtherSpace>& v) {
  const bool all = v.Dim() == View().shape.Size();
  DOPPIO_CHECK(all || v.Dim() == NumCols(),
               "v has {} elements, which is neither one row nor all of {}x{}", v.Dim(), NumRows(),
               NumCols());
  CopyView(Space{}, View(), OtherSpace{},
           detail::View<Other>{v.View().data, View().shape, all ? NumCols() : 0});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::CopyColsFromVec(const Vec& v) {
  if (v.Dim() == NumRows())
    return kernels::Map(Space{}, ops::Copy{}, View(), PerRow<Real>{v.Data()});
  DOPPIO_CHECK(v.Dim() == View().shape.Size(),
               "v has {} elements, which is neither one column nor all of {}x{}", v.Dim(),
               NumRows(), NumCols());
  CopyView(Space{}, View(), Space{},
           detail::View<Real>{v.View().data, ShapeOf(View(), kTrans), NumRows()}, kTrans);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::CopyColFromVec(const Vec& v, MatrixIndexT c) {
  DOPPIO_CHECK_DIM(v, NumRows());
  CopyView(Space{}, Column(__func__, View(), c), Space{}, AsColumn(v.View()));
}

template <class Real, class Space>
template <class Other, class OtherSpace>
void VectorOps<Real, Space>::CopyFromVec(const VectorOps<Other, OtherSpace>& v) {
  DOPPIO_CHECK_DIM(v, Dim());
  CopyView(Space{}, View(), OtherSpace{}, v.View());
}

template <class Real, class Space>
template <class Other, class OtherSpace>
void VectorOps<Real, Space>::CopyRowsFromMat(const MatrixOps<Other, OtherSpace>& a) {
  CheckSameDim(__func__, "the vector", Dim(), a.View().shape.Size());
  CopyView(Space{}, detail::View<Real>{Data(), a.View().shape, a.NumCols()}, OtherSpace{},
           a.View());
}

template <class Real, class Space>
template <class Other>
void VectorOps<Real, Space>::CopyColFromMat(const MatrixOps<Other, Space>& a, MatrixIndexT c) {
  CheckSameDim(__func__, "the vector", Dim(), a.NumRows());
  CopyView(Space{}, AsColumn(View()), Space{}, Column(__func__, a.View(), c));
}

template <class Real, class Space>
void VectorOps<Real, Space>::CopyDiagFromMat(const Mat& a) {
  CheckSameDim(__func__, "the vector", Dim(), Diagonal(a.View()).shape.rows);
  CopyView(Space{}, AsColumn(View()), Space{}, Diagonal(a.View()));
}

#define DOPPIO_INSTANTIATE_FROM(Real, Space, Other, OtherSpace)                                    \
  template void detail::CopyView(Space, View<Real>, OtherSpace, View<Other>, MatrixTransposeType); \
  template void MatrixOps<Real, Space>::CopyFromMat(const MatrixOps<Other, OtherSpace>&,           \
                                                    MatrixTransposeType);                          \
  template void MatrixOps<Real, Space>::CopyRowsFromVec(const VectorOps<Other, OtherSpace>&);      \
  template void VectorOps<Real, Space>::CopyFromVec(const VectorOps<Other, OtherSpace>&);          \
  template void VectorOps<Real, Space>::CopyRowsFromMat(const MatrixOps<Other, OtherSpace>&);
#define DOPPIO_INSTANTIATE(Real, Space)                                           \
  template void MatrixOps<Real, Space>::CopyColsFromVec(const Vec&);              \
  template void MatrixOps<Real, Space>::CopyColFromVec(const Vec&, MatrixIndexT); \
  template void VectorOps<Real, Space>::CopyDiagFromMat(const Mat&);              \
  DOPPIO_INSTANTIATE_FROM(Real, Space, float, Host)                               \
  DOPPIO_INSTANTIATE_FROM(Real, Space, float, Device)                             \
  DOPPIO_INSTANTIATE_FROM(Real, Space, double, Host)                              \
  DOPPIO_INSTANTIATE_FROM(Real, Space, double, Device)
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

#define DOPPIO_INSTANTIATE_MIX(Real, Space, Other)                                     \
  template void VectorOps<Real, Space>::CopyColFromMat(const MatrixOps<Other, Space>&, \
                                                       MatrixIndexT);
DOPPIO_FOR_EACH_MIX(DOPPIO_INSTANTIATE_MIX)

}  // namespace doppio
