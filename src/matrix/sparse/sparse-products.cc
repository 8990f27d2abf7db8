// The calls between a dense and a sparse operand.

#include "doppio/kernels/ops/reductions.h"
#include "doppio/matrix/sparse-matrix.h"
#include "kernels/indexed-operands.h"
#include "kernels/ops/elementwise.h"
#include "kernels/ops/scatter.h"
#include "kernels/ops/sparse.h"
#include "matrix/totals.h"

namespace doppio {
namespace {

/// Calls use(view) with op(A) as compressed rows.
template <class Real, class Space, class Use>
auto WithRows(const SparseOps<Real, Space>& a, MatrixTransposeType t, Use use) {
  return t == kTrans ? use(SparseOps<Real, Space>(a, kTrans).View()) : use(a.View());
}

template <class Real, class Use>
auto WithRows(const SparseMatrix<Real>& a, MatrixTransposeType t, Use use) {
  return WithRows(SparseOps<Real, Host>(a), t, use);
}

}  // namespace

template <class Real, class Space>
void MatrixOps<Real, Space>::AddSmatMat(Real alpha, const Sparse& a, MatrixTransposeType ta,
                                        const Mat& b, Real beta) {
  CheckProduct(__func__, View().shape, ShapeOf({a.NumRows(), a.NumCols()}, ta), b.View().shape);
  WithRows(a, ta, [&](const SparseView<Real>& rows) {
    kernels::Map(Space{}, ops::AddScaled<Real>{alpha, beta}, View(), Prior(View(), beta),
                 ops::SparseProduct<Real>{rows, b.View()});
  });
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddMatSmat(Real alpha, const Mat& a, const Sparse& b,
                                        MatrixTransposeType tb, Real beta) {
  CheckProduct(__func__, View().shape, a.View().shape, ShapeOf({b.NumRows(), b.NumCols()}, tb));
  // A B is (B' A')', which reads whole rows.
  Dense<Real, Space> product(NumCols(), NumRows(), kUndefined);
  product.AddSmatMat(1, b, Opposite(tb), Dense<Real, Space>(a, kTrans), 0);
  kernels::Map(Space{}, ops::AddScaled<Real>{alpha, beta}, View(), Prior(View(), beta),
               Transposed<Real>{product.View()});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddSmat(Real alpha, const Sparse& a, MatrixTransposeType t) {
  CheckSameShape(__func__, "op(a)", ShapeOf({a.NumRows(), a.NumCols()}, t), View().shape);
  WithRows(a, kNoTrans, [&](const SparseView<Real>& rows) {
    kernels::ForEach(Space{},
                     ops::AddToPairs<Real>{Strided<Real>(View(), t == kTrans), rows.pairs,
                                           rows.values, alpha, nullptr, rows.count},
                     {1, rows.count});
  });
}

template <class Real, class Space>
Real TraceMatSmat(const MatrixOps<Real, Space>& a, const SparseIn<Real, Space>& b,
                  MatrixTransposeType t) {
  Totals<Real, Space> totals(__func__);
  return WithRows(b, kNoTrans, [&](SparseView<Real> rows) {
    rows.shape = {b.NumRows(), b.NumCols()};
    return totals.TraceMatSmat(a, rows, t);
  });
}

#define DOPPIO_INSTANTIATE(Real, Space)                                                      \
  template void MatrixOps<Real, Space>::AddSmatMat(Real, const Sparse&, MatrixTransposeType, \
                                                   const Mat&, Real);                        \
  template void MatrixOps<Real, Space>::AddMatSmat(Real, const Mat&, const Sparse&,          \
                                                   MatrixTransposeType, Real);               \
  template void MatrixOps<Real, Space>::AddSmat(Real, const Sparse&, MatrixTransposeType);   \
  template Real TraceMatSmat(const MatrixOps<Real, Space>&, const SparseIn<Real, Space>&,    \
                             MatrixTransposeType);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
