// Reductions of a matrix to a vector.

#include "doppio/kernels/ops/reductions.h"
#include "matrix/bodies.h"

namespace doppio {

template <class Real, class Space>
void VectorOps<Real, Space>::AddMatVec(Real alpha, const Mat& a, MatrixTransposeType t,
                                       const Vec& v, Real beta) {
  CheckSameDim(__func__, "the result", Dim(), ShapeOf(a.View(), t).rows);
  DOPPIO_CHECK_DIM(v, ShapeOf(a.View(), t).cols);
  if (t == kNoTrans) {
    kernels::ReduceRows(Space{}, ops::SumOfProducts<Real>{}, ops::Blend<Real>{alpha, beta}, Data(),
                        a.View().shape, a.View(), PerCol(v.View(), a.NumRows()));
  } else {
    kernels::ReduceCols(Space{}, ops::SumOfProducts<Real>{}, ops::Blend<Real>{alpha, beta}, Data(),
                        a.View().shape, a.View(), PerRow<Real>{v.Data()});
  }
}

template <class Real, class Space>
void VectorOps<Real, Space>::AddRowSumMat(Real alpha, const Mat& a, Real beta) {
  CheckSameDim(__func__, "the result", Dim(), a.NumCols());
  kernels::ReduceCols(Space{}, ops::Sum<Real>{}, ops::Blend<Real>{alpha, beta}, Data(),
                      a.View().shape, a.View());
}

template <class Real, class Space>
void VectorOps<Real, Space>::AddColSumMat(Real alpha, const Mat& a, Real beta) {
  CheckSameDim(__func__, "the result", Dim(), a.NumRows());
  kernels::ReduceRows(Space{}, ops::Sum<Real>{}, ops::Blend<Real>{alpha, beta}, Data(),
                      a.View().shape, a.View());
}

template <class Real, class Space>
void VectorOps<Real, Space>::AddDiagMat2(Real alpha, const Mat& a, MatrixTransposeType t,
                                         Real beta) {
  CheckSameDim(__func__, "the result", Dim(), ShapeOf(a.View(), t).rows);
  if (t == kNoTrans) {
    kernels::ReduceRows(Space{}, ops::SumOfSquares<Real>{}, ops::Blend<Real>{alpha, beta}, Data(),
                        a.View().shape, a.View());
  } else {
    kernels::ReduceCols(Space{}, ops::SumOfSquares<Real>{}, ops::Blend<Real>{alpha, beta}, Data(),
                        a.View().shape, a.View());
  }
}

template <class Real, class Space>
void VectorOps<Real, Space>::AddDiagMatMat(Real alpha, const Mat& a, MatrixTransposeType ta,
                                           const Mat& b, MatrixTransposeType tb, Real beta) {
  const Shape left = ShapeOf(a.View(), ta);
  CheckSameShape(__func__, "op(b)", ShapeOf(b.View(), tb), {left.cols, left.rows});
  CheckSameDim(__func__, "the result", Dim(), left.rows);
  if (ta == kNoTrans && tb == kTrans) {
    return kernels::ReduceRows(Space{}, ops::SumOfProducts<Real>{}, ops::Blend<Real>{alpha, beta},
                               Data(), left, a.View(), b.View());
  }
  // In the other cases the result runs along the columns of A, or B, or both.
  const auto& upright = ta == kTrans ? a.View() : b.View();
  const auto& other = ta == kTrans ? b.View() : a.View();
  WithOperand(other, ta == tb ? kTrans : kNoTrans, [&](auto operand) {
    kernels::ReduceCols(Space{}, ops::SumOfProducts<Real>{}, ops::Blend<Real>{alpha, beta}, Data(),
                        upright.shape, upright, operand);
  });
}

template <class Real, class Space>
void MatrixOps<Real, Space>::WriteRowMaxIds(int32* ids) const {
  kernels::ReduceRows(Space{}, ops::ArgMax<Real>{}, ops::AssignCol{}, ids, View().shape, View(),
                      Positions{});
}

#define DOPPIO_INSTANTIATE(Real, Space)                                                           \
  template void VectorOps<Real, Space>::AddMatVec(Real, const Mat&, MatrixTransposeType,          \
                                                  const Vec&, Real);                              \
  template void VectorOps<Real, Space>::AddRowSumMat(Real, const Mat&, Real);                     \
  template void VectorOps<Real, Space>::AddColSumMat(Real, const Mat&, Real);                     \
  template void VectorOps<Real, Space>::AddDiagMat2(Real, const Mat&, MatrixTransposeType, Real); \
  template void VectorOps<Real, Space>::AddDiagMatMat(Real, const Mat&, MatrixTransposeType,      \
                                                      const Mat&, MatrixTransposeType, Real);     \
  template void MatrixOps<Real, Space>::WriteRowMaxIds(int32*) const;
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
