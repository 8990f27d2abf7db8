// Products that give a matrix.

#include "doppio/kernels/gemm.h"
#include "doppio/kernels/ops/elementwise.h"
#include "doppio/matrix/bodies.h"
#include "doppio/matrix/packed-ops.h"

namespace doppio {
namespace {

/// BLAS wants a stride of at least the width, even for one row.
template <class Real>
View<Real> ForBlas(const char* call, const char* name, View<Real> a) {
  if (a.shape.rows == 1) a.stride = a.shape.cols;
  if (a.stride < a.shape.cols) {
    Fail("{}: the rows of {} overlap: its stride is {} and its width {}", call, name, a.stride,
         a.shape.cols);
  }
  return a;
}

template <class Real>
kernels::Product<Real> Checked(const char* call, Real alpha, const Factors<Real>& f,
                               MatrixTransposeType ta, MatrixTransposeType tb, Real beta) {
  CheckProduct(call, f.c.shape, ShapeOf(f.a, ta), ShapeOf(f.b, tb));
  if (f.c.shape.rows > 0 && (f.c.data == f.a.data || f.c.data == f.b.data))
    Fail("{}: the result is one of the factors", call);
  return {
      alpha, ForBlas(call, "A", f.a),         ta == kTrans, ForBlas(call, "B", f.b), tb == kTrans,
      beta,  ForBlas(call, "the result", f.c)};
}

template <class Space, class Real>
void Multiply(const char* call, Space space, Real alpha, const Factors<Real>& f,
              MatrixTransposeType ta, MatrixTransposeType tb, Real beta) {
  const kernels::Product<Real> product = Checked(call, alpha, f, ta, tb, beta);
  if (f.c.shape.rows > 0) kernels::Gemm(space, product);
}

}  // namespace

template <class Real, class Space>
void detail::MultiplyEach(const char* call, Space space, Real alpha,
                          const std::vector<Factors<Real>>& each, MatrixTransposeType ta,
                          MatrixTransposeType tb, Real beta) {
  std::vector<kernels::Product<Real>> products;
  products.reserve(each.size());
  for (const Factors<Real>& factors : each) {
    const kernels::Product<Real> product = Checked(call, alpha, factors, ta, tb, beta);
    if (factors.c.shape.rows > 0) products.push_back(product);
  }
  if (!products.empty()) kernels::GemmEach(space, products);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddMatMat(Real alpha, const Mat& a, MatrixTransposeType ta,
                                       const Mat& b, MatrixTransposeType tb, Real beta) {
  Multiply(__func__, Space{}, alpha, {View(), a.View(), b.View()}, ta, tb, beta);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::SymAddMat2(Real alpha, const Mat& a, MatrixTransposeType t,
                                        Real beta) {
  const kernels::Product<Real> product =
      Checked(__func__, alpha, {View(), a.View(), a.View()}, t, Opposite(t), beta);
  if (NumRows() > 0) kernels::Syrk(Space{}, product);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddMatSp(Real alpha, const Mat& a, MatrixTransposeType ta, const Sp& b,
                                      Real beta) {
  Multiply(__func__, Space{}, alpha, {View(), a.View(), Dense<Real, Space>(b).View()}, ta, kNoTrans,
           beta);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddSpMat(Real alpha, const Sp& a, const Mat& b, MatrixTransposeType tb,
                                      Real beta) {
  Multiply(__func__, Space{}, alpha, {View(), Dense<Real, Space>(a).View(), b.View()}, kNoTrans, tb,
           beta);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddMatTp(Real alpha, const Mat& a, MatrixTransposeType ta, const Tp& b,
                                      MatrixTransposeType tb, Real beta) {
  Multiply(__func__, Space{}, alpha, {View(), a.View(), Dense<Real, Space>(b).View()}, ta, tb,
           beta);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddTpMat(Real alpha, const Tp& a, MatrixTransposeType ta, const Mat& b,
                                      MatrixTransposeType tb, Real beta) {
  Multiply(__func__, Space{}, alpha, {View(), Dense<Real, Space>(a).View(), b.View()}, ta, tb,
           beta);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddVecVec(Real alpha, const Vec& u, const Vec& v) {
  DOPPIO_CHECK_DIM(u, NumRows());
  DOPPIO_CHECK_DIM(v, NumCols());
  kernels::Map(Space{}, ops::AddProduct<Real>{alpha, 1}, View(), OrZeros<Real>{View()},
               PerRow<Real>{u.Data()}, PerCol(v.View(), NumRows()));
}

DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE_OPS)

// NOLINTBEGIN(bugprone-macro-parentheses): these are types.
#define DOPPIO_INSTANTIATE(Real, Space)                                                           \
  template void detail::MultiplyEach(const char*, Space, Real, const std::vector<Factors<Real>>&, \
                                     MatrixTransposeType, MatrixTransposeType, Real);
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
