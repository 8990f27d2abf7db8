// Products that give a matrix.

#include "doppio/kernels/gemm.h"
#include "doppio/kernels/ops/elementwise.h"
#include "doppio/matrix/bodies.h"

namespace doppio {
namespace {

/// BLAS wants a stride of at least the width, even for one row.
template <class Real>
View<Real> ForBlas(const char* name, View<Real> a) {
  if (a.shape.rows == 1) a.stride = a.shape.cols;
  if (a.stride < a.shape.cols) {
    Fail("AddMatMat: the rows of {} overlap: its stride is {} and its width {}", name, a.stride,
         a.shape.cols);
  }
  return a;
}

}  // namespace

template <class Real, class Space>
void MatrixOps<Real, Space>::AddMatMat(Real alpha, const Mat& a, MatrixTransposeType ta,
                                       const Mat& b, MatrixTransposeType tb, Real beta) {
  const Shape left = ShapeOf(a.View(), ta);
  const Shape right = ShapeOf(b.View(), tb);
  DOPPIO_CHECK(left.cols == right.rows, "op(A) is {}x{} but op(B) is {}x{}", left.rows, left.cols,
               right.rows, right.cols);
  CheckSameShape(__func__, "the result", View().shape, {left.rows, right.cols});
  if (NumRows() == 0) return;
  DOPPIO_CHECK(Data() != a.Data() && Data() != b.Data(), "the result is one of the factors");
  kernels::Gemm(Space{}, kernels::Product<Real>{alpha, ForBlas("A", a.View()), ta == kTrans,
                                                ForBlas("B", b.View()), tb == kTrans, beta,
                                                ForBlas("the result", View())});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddVecVec(Real alpha, const Vec& u, const Vec& v) {
  DOPPIO_CHECK_DIM(u, NumRows());
  DOPPIO_CHECK_DIM(v, NumCols());
  kernels::Map(Space{}, ops::AddProduct<Real>{alpha, 1}, View(), OrZeros<Real>{View()},
               PerRow<Real>{u.Data()}, PerCol(v.View(), NumRows()));
}

DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE_OPS)

}  // namespace doppio
