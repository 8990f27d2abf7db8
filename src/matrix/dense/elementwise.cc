// The elementwise calls of matrices.

#include "kernels/ops/elementwise.h"

#include "matrix/bodies.h"

namespace doppio {

template <class Real, class Space>
void MatrixOps<Real, Space>::Add(Real value) {
  kernels::Map(Space{}, ops::AddConstant<Real>{value}, View(), View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::Scale(Real factor) {
  kernels::Map(Space{}, ops::Scale<Real>{factor}, View(), View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::InvertElements() {
  kernels::Map(Space{}, ops::Invert{}, View(), View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddToDiag(Real value) {
  kernels::Map(Space{}, ops::AddConstant<Real>{value}, Diagonal(View()), Diagonal(View()));
}

template <class Real, class Space>
void MatrixOps<Real, Space>::MulElements(const Mat& a) {
  DOPPIO_CHECK_SAME_SHAPE(*this, a);
  kernels::Map(Space{}, ops::Multiply{}, View(), View(), a.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::DivElements(const Mat& a) {
  DOPPIO_CHECK_SAME_SHAPE(*this, a);
  kernels::Map(Space{}, ops::Divide{}, View(), View(), a.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::Max(const Mat& a) {
  DOPPIO_CHECK_SAME_SHAPE(*this, a);
  kernels::Map(Space{}, ops::Maximum{}, View(), View(), a.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::Min(const Mat& a) {
  DOPPIO_CHECK_SAME_SHAPE(*this, a);
  kernels::Map(Space{}, ops::Minimum{}, View(), View(), a.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::MulRowsVec(const Vec& v) {
  DOPPIO_CHECK_DIM(v, NumRows());
  kernels::Map(Space{}, ops::Multiply{}, View(), View(), PerRow<Real>{v.Data()});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::DivRowsVec(const Vec& v) {
  DOPPIO_CHECK_DIM(v, NumRows());
  kernels::Map(Space{}, ops::Divide{}, View(), View(), PerRow<Real>{v.Data()});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::MulColsVec(const Vec& v) {
  DOPPIO_CHECK_DIM(v, NumCols());
  kernels::Map(Space{}, ops::Multiply{}, View(), View(), PerCol(v.View(), NumRows()));
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddMat(Real alpha, const Mat& a, MatrixTransposeType t) {
  DOPPIO_CHECK_SAME_SHAPE(*this, a, t);
  WithOperand(a.View(), t, [&](auto operand) {
    kernels::Map(Space{}, ops::AddScaled<Real>{alpha, 1}, View(), OrZeros<Real>{View()}, operand);
  });
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddVecToRows(Real alpha, const Vec& v, Real beta) {
  DOPPIO_CHECK_DIM(v, NumCols());
  kernels::Map(Space{}, ops::AddScaled<Real>{alpha, beta}, View(), Prior(View(), beta),
               PerCol(v.View(), NumRows()));
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddVecToCols(Real alpha, const Vec& v, Real beta) {
  DOPPIO_CHECK_DIM(v, NumRows());
  kernels::Map(Space{}, ops::AddScaled<Real>{alpha, beta}, View(), Prior(View(), beta),
               PerRow<Real>{v.Data()});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddMatMatElements(Real alpha, const Mat& a, const Mat& b, Real beta) {
  DOPPIO_CHECK_SAME_SHAPE(*this, a);
  DOPPIO_CHECK_SAME_SHAPE(*this, b);
  kernels::Map(Space{}, ops::AddProduct<Real>{alpha, beta}, View(), Prior(View(), beta), a.View(),
               b.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddDiagVecMat(Real alpha, const Vec& v, const Mat& a,
                                           MatrixTransposeType t, Real beta) {
  DOPPIO_CHECK_SAME_SHAPE(*this, a, t);
  DOPPIO_CHECK_DIM(v, NumRows());
  WithOperand(a.View(), t, [&](auto operand) {
    kernels::Map(Space{}, ops::AddProduct<Real>{alpha, beta}, View(), Prior(View(), beta),
                 PerRow<Real>{v.Data()}, operand);
  });
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddMatDiagVec(Real alpha, const Mat& a, MatrixTransposeType t,
                                           const Vec& v, Real beta) {
  DOPPIO_CHECK_SAME_SHAPE(*this, a, t);
  DOPPIO_CHECK_DIM(v, NumCols());
  WithOperand(a.View(), t, [&](auto operand) {
    kernels::Map(Space{}, ops::AddProduct<Real>{alpha, beta}, View(), Prior(View(), beta),
                 PerCol(v.View(), NumRows()), operand);
  });
}

template <class Real, class Space>
void MatrixOps<Real, Space>::Sigmoid(const Mat& x) {
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  kernels::Map(Space{}, ops::Sigmoid{}, View(), x.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::Tanh(const Mat& x) {
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  kernels::Map(Space{}, ops::Tanh{}, View(), x.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::Heaviside(const Mat& x) {
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  kernels::Map(Space{}, ops::Heaviside{}, View(), x.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::Exp(const Mat& x) {
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  kernels::Map(Space{}, ops::Exp{}, View(), x.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::Log(const Mat& x) {
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  kernels::Map(Space{}, ops::Log{}, View(), x.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::Pow(const Mat& x, Real power) {
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  kernels::Map(Space{}, ops::Pow<Real>{power}, View(), x.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::Floor(const Mat& x, Real floor) {
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  kernels::Map(Space{}, ops::Clamp<Real>{floor, math::kInfinity<Real>}, View(), x.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::Ceiling(const Mat& x, Real ceiling) {
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  kernels::Map(Space{}, ops::Clamp<Real>{-math::kInfinity<Real>, ceiling}, View(), x.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::DiffSigmoid(const Mat& y, const Mat& e) {
  DOPPIO_CHECK_SAME_SHAPE(*this, y);
  DOPPIO_CHECK_SAME_SHAPE(*this, e);
  kernels::Map(Space{}, ops::DiffSigmoid{}, View(), y.View(), e.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::DiffTanh(const Mat& y, const Mat& e) {
  DOPPIO_CHECK_SAME_SHAPE(*this, y);
  DOPPIO_CHECK_SAME_SHAPE(*this, e);
  kernels::Map(Space{}, ops::DiffTanh{}, View(), y.View(), e.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::PowAbs(const Mat& x, Real power, bool keep_sign) {
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  kernels::Map(Space{}, ops::PowAbs<Real>{power, keep_sign}, View(), x.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::SoftHinge(const Mat& x) {
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  kernels::Map(Space{}, ops::SoftHinge{}, View(), x.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::ExpLimited(const Mat& x, Real low, Real high) {
  DOPPIO_CHECK(high > low, "the upper bound {} is not above the lower, {}", high, low);
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  kernels::Map(Space{}, ops::ExpLimited<Real>{low, high}, View(), x.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::ExpSpecial(const Mat& x) {
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  kernels::Map(Space{}, ops::ExpSpecial{}, View(), x.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::DiffParametricRelu(const Mat& x, const Mat& e, const Vec& u,
                                                const Vec& v) {
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  DOPPIO_CHECK_SAME_SHAPE(*this, e);
  DOPPIO_CHECK_DIM(u, NumCols());
  DOPPIO_CHECK_DIM(v, NumCols());
  kernels::Map(Space{}, ops::ScaleBySlope{}, View(), x.View(), e.View(),
               PerCol(u.View(), NumRows()), PerCol(v.View(), NumRows()));
}

template <class Real, class Space>
void MatrixOps<Real, Space>::SetMatMatDivMat(const Mat& a, const Mat& b, const Mat& c) {
  DOPPIO_CHECK_SAME_SHAPE(*this, a);
  DOPPIO_CHECK_SAME_SHAPE(*this, b);
  DOPPIO_CHECK_SAME_SHAPE(*this, c);
  kernels::Map(Space{}, ops::ScaleByRatio{}, View(), a.View(), b.View(), c.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::WriteEqualElementMask(const Mat& a, Mat* mask) const {
  CheckSameShape("EqualElementMask", "a", a.View().shape, View().shape);
  kernels::Map(Space{}, ops::IsEqual{}, mask->View(), View(), a.View());
}

#define DOPPIO_INSTANTIATE(Real, Space)                                                        \
  template void MatrixOps<Real, Space>::Add(Real);                                             \
  template void MatrixOps<Real, Space>::Scale(Real);                                           \
  template void MatrixOps<Real, Space>::InvertElements();                                      \
  template void MatrixOps<Real, Space>::AddToDiag(Real);                                       \
  template void MatrixOps<Real, Space>::MulElements(const Mat&);                               \
  template void MatrixOps<Real, Space>::DivElements(const Mat&);                               \
  template void MatrixOps<Real, Space>::Max(const Mat&);                                       \
  template void MatrixOps<Real, Space>::Min(const Mat&);                                       \
  template void MatrixOps<Real, Space>::MulRowsVec(const Vec&);                                \
  template void MatrixOps<Real, Space>::DivRowsVec(const Vec&);                                \
  template void MatrixOps<Real, Space>::MulColsVec(const Vec&);                                \
  template void MatrixOps<Real, Space>::AddMat(Real, const Mat&, MatrixTransposeType);         \
  template void MatrixOps<Real, Space>::AddVecToRows(Real, const Vec&, Real);                  \
  template void MatrixOps<Real, Space>::AddVecToCols(Real, const Vec&, Real);                  \
  template void MatrixOps<Real, Space>::AddMatMatElements(Real, const Mat&, const Mat&, Real); \
  template void MatrixOps<Real, Space>::AddDiagVecMat(Real, const Vec&, const Mat&,            \
                                                      MatrixTransposeType, Real);              \
  template void MatrixOps<Real, Space>::AddMatDiagVec(Real, const Mat&, MatrixTransposeType,   \
                                                      const Vec&, Real);                       \
  template void MatrixOps<Real, Space>::Sigmoid(const Mat&);                                   \
  template void MatrixOps<Real, Space>::Tanh(const Mat&);                                      \
  template void MatrixOps<Real, Space>::Heaviside(const Mat&);                                 \
  template void MatrixOps<Real, Space>::Exp(const Mat&);                                       \
  template void MatrixOps<Real, Space>::Log(const Mat&);                                       \
  template void MatrixOps<Real, Space>::Pow(const Mat&, Real);                                 \
  template void MatrixOps<Real, Space>::Floor(const Mat&, Real);                               \
  template void MatrixOps<Real, Space>::Ceiling(const Mat&, Real);                             \
  template void MatrixOps<Real, Space>::DiffSigmoid(const Mat&, const Mat&);                   \
  template void MatrixOps<Real, Space>::DiffTanh(const Mat&, const Mat&);                      \
  template void MatrixOps<Real, Space>::PowAbs(const Mat&, Real, bool);                        \
  template void MatrixOps<Real, Space>::SoftHinge(const Mat&);                                 \
  template void MatrixOps<Real, Space>::ExpLimited(const Mat&, Real, Real);                    \
  template void MatrixOps<Real, Space>::ExpSpecial(const Mat&);                                \
  template void MatrixOps<Real, Space>::DiffParametricRelu(const Mat&, const Mat&, const Vec&, \
                                                           const Vec&);                        \
  template void MatrixOps<Real, Space>::SetMatMatDivMat(const Mat&, const Mat&, const Mat&);   \
  template void MatrixOps<Real, Space>::WriteEqualElementMask(const Mat&, Mat*) const;
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
