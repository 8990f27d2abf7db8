// Products that give a matrix.

#include "doppio/matrix/packed-ops.h"
#include "kernels/gemm.h"
#include "kernels/ops/elementwise.h"
#include "matrix/bodies.h"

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
  if (f.c.shape.rows > 0 && (IsSameView(f.c, f.a) || IsSameView(f.c, f.b)))
    Fail("{}: the result is one of the factors", call);
  return {
      alpha, ForBlas(call, "A", f.a),         ta == kTrans, ForBlas(call, "B", f.b), tb == kTrans,
      beta,  ForBlas(call, "the result", f.c)};
}

template <class Space, class Real>
void Multiply(const char* call, Space space, Real alpha, const Factors<Real>& f,
              MatrixTransposeType ta, MatrixTransposeType tb, Real beta) {
  kernels::Product<Real> product = Checked(call, alpha, f, ta, tb, beta);
  Snapshots snapshots(space);
  for (View<Real>* factor : {&product.a, &product.b}) *factor = snapshots.Apart(f.c, *factor);
  if (f.c.shape.rows > 0) kernels::Gemm(space, product);
}

/// The results of a batch, sorted so that a factor is compared only with those that lie near it.
class BatchResults {
 public:
  explicit BatchResults(std::vector<Extent> results) : results_(std::move(results)) {
    std::ranges::sort(results_, {}, &Extent::begin);
    for (const Extent& result : results_) longest_ = Larger(longest_, result.end - result.begin);
  }

  bool Meet(const Extent& factor) const {
    const uintptr_t earliest = factor.begin - Smaller(longest_, factor.begin);
    return std::any_of(std::ranges::lower_bound(results_, earliest, {}, &Extent::begin),
                       std::ranges::lower_bound(results_, factor.end, {}, &Extent::begin),
                       [&](const Extent& result) { return Overlap(result, factor); });
  }

 private:
  std::vector<Extent> results_;
  uintptr_t longest_ = 0;
};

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
  if (products.empty()) return;

  std::vector<Extent> written(products.size());
  std::ranges::transform(products, written.begin(), &kernels::Product<Real>::c);
  const BatchResults results(written);
  Snapshots snapshots(space);
  for (kernels::Product<Real>& product : products) {
    for (View<Real>* factor : {&product.a, &product.b}) {
      if (results.Meet(*factor)) *factor = snapshots.Copy(*factor);
    }
  }
  if (!AnyOverlap(std::move(written))) return kernels::GemmEach(space, products);
  for (const kernels::Product<Real>& product : products) kernels::Gemm(space, product);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddMatMat(Real alpha, const Mat& a, MatrixTransposeType ta,
                                       const Mat& b, MatrixTransposeType tb, Real beta) {
  Multiply(__func__, Space{}, alpha, {View(), a.View(), b.View()}, ta, tb, beta);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::SymAddMat2(Real alpha, const Mat& a, MatrixTransposeType t,
                                        Real beta) {
  kernels::Product<Real> product =
      Checked(__func__, alpha, {View(), a.View(), a.View()}, t, Opposite(t), beta);
  Snapshots snapshots(Space{});
  product.a = product.b = snapshots.Apart(View(), product.a);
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

// NOLINTBEGIN(bugprone-macro-parentheses): these are types.
#define DOPPIO_INSTANTIATE(Real, Space)                                                            \
  template void MatrixOps<Real, Space>::AddMatMat(Real, const Mat&, MatrixTransposeType,           \
                                                  const Mat&, MatrixTransposeType, Real);          \
  template void MatrixOps<Real, Space>::SymAddMat2(Real, const Mat&, MatrixTransposeType, Real);   \
  template void MatrixOps<Real, Space>::AddMatSp(Real, const Mat&, MatrixTransposeType, const Sp&, \
                                                 Real);                                            \
  template void MatrixOps<Real, Space>::AddSpMat(Real, const Sp&, const Mat&, MatrixTransposeType, \
                                                 Real);                                            \
  template void MatrixOps<Real, Space>::AddMatTp(Real, const Mat&, MatrixTransposeType, const Tp&, \
                                                 MatrixTransposeType, Real);                       \
  template void MatrixOps<Real, Space>::AddTpMat(Real, const Tp&, MatrixTransposeType, const Mat&, \
                                                 MatrixTransposeType, Real);                       \
  template void MatrixOps<Real, Space>::AddVecVec(Real, const Vec&, const Vec&);                   \
  template void detail::MultiplyEach(const char*, Space, Real, const std::vector<Factors<Real>>&,  \
                                     MatrixTransposeType, MatrixTransposeType, Real);
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
