// P-norms and the other calls on groups of columns.

#include "kernels/ops/elementwise.h"
#include "kernels/ops/pnorm.h"
#include "matrix/totals.h"

namespace doppio {
namespace {

int32 GroupSize(const char* call, Shape wide, Shape narrow) {
  if (wide.rows != narrow.rows || (narrow.cols > 0 && wide.cols % narrow.cols != 0)) {
    Fail("{}: {}x{} cannot be cut into groups of columns to give {}x{}", call, wide.rows, wide.cols,
         narrow.rows, narrow.cols);
  }
  return narrow.cols == 0 ? 1 : wide.cols / narrow.cols;
}

/// The narrow matrix, spread over the wide one.
template <class Real>
PerGroup<Real> Spread(const char* call, const View<Real>& narrow, Shape wide) {
  return {narrow, Divider(GroupSize(call, wide, narrow.shape))};
}

template <class Space, class Real, class... In>
void MapPnormSlope(Space space, Real p, const View<Real>& out, const In&... in) {
  const auto map = [&](auto slope) {
    kernels::Map(space, ops::DiffPnorm<decltype(slope)>{slope}, out, in...);
  };
  if (p == 1) return map(ops::OneNormSlope{});
  if (p == 2) return map(ops::TwoNormSlope{});
  if (p == math::kInfinity<Real>) return map(ops::MaxNormSlope{});
  map(ops::AnyNormSlope<Real>{p});
}

}  // namespace

template <class Real, class Space>
void MatrixOps<Real, Space>::GroupPnorm(const Mat& x, Real p) {
  CheckPower(__func__, p);
  const PerGroup<Real> peaks = Spread(__func__, View(), x.View().shape);
  const int32 group = peaks.group.Divisor();
  Snapshots snapshots(Space{});
  const detail::View<Real> in = snapshots.Apart(View(), x.View());
  const auto reduce = [&, space = Space{}](auto op, auto finish, auto... more) {
    kernels::ReduceGroups(space, op, finish, View(), group, in, more...);
  };
  TakePnorm(p, reduce, peaks);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::GroupPnormDeriv(const Mat& x, const Mat& y, Real p) {
  CheckPower(__func__, p);
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  MapPnormSlope(Space{}, p, View(), x.View(), Spread(__func__, y.View(), View().shape));
}

template <class Real, class Space>
void MatrixOps<Real, Space>::DiffGroupPnorm(const Mat& x, const Mat& y, const Mat& e, Real p) {
  CheckPower(__func__, p);
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  DOPPIO_CHECK_SAME_SHAPE(y, e);
  MapPnormSlope(Space{}, p, View(), x.View(), Spread(__func__, y.View(), View().shape),
                Spread(__func__, e.View(), View().shape));
}

template <class Real, class Space>
void MatrixOps<Real, Space>::GroupMax(const Mat& x) {
  const int32 group = GroupSize(__func__, x.View().shape, View().shape);
  Snapshots snapshots(Space{});
  kernels::ReduceGroups(Space{}, ops::Max<Real>{}, ops::Assign{}, View(), group,
                        snapshots.Apart(View(), x.View()));
}

template <class Real, class Space>
void MatrixOps<Real, Space>::GroupMaxDeriv(const Mat& x, const Mat& y) {
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  kernels::Map(Space{}, ops::IsEqual{}, View(), x.View(), Spread(__func__, y.View(), View().shape));
}

template <class Real, class Space>
void MatrixOps<Real, Space>::MulRowsGroupMat(const Mat& a) {
  kernels::Map(Space{}, ops::Multiply{}, View(), View(), Spread(__func__, a.View(), View().shape));
}

#define DOPPIO_INSTANTIATE(Real, Space)                                                           \
  template void MatrixOps<Real, Space>::GroupPnorm(const Mat&, Real);                             \
  template void MatrixOps<Real, Space>::GroupPnormDeriv(const Mat&, const Mat&, Real);            \
  template void MatrixOps<Real, Space>::DiffGroupPnorm(const Mat&, const Mat&, const Mat&, Real); \
  template void MatrixOps<Real, Space>::GroupMax(const Mat&);                                     \
  template void MatrixOps<Real, Space>::GroupMaxDeriv(const Mat&, const Mat&);                    \
  template void MatrixOps<Real, Space>::MulRowsGroupMat(const Mat&);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
