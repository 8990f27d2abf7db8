// The LSTM nonlinearity, and its derivative.

#include "kernels/ops/lstm.h"

#include "doppio/kernels/ops/reductions.h"
#include "doppio/matrix/cu-math.h"
#include "matrix/bodies.h"

namespace doppio {
namespace {

/// The number of cells. `output` is the shape of Y, or of the derivative there.
int32 CountCells(const char* call, Shape x, Shape peepholes, Shape output) {
  const int32 cells = peepholes.cols;
  const int64 extra = x.cols - int64{ops::kLstmActivations} * cells;
  if (x.rows > 0 && extra != 0 && extra != 3) {
    Fail("{}: x has {} columns, which is neither 5 times {} cells nor 3 more", call, x.cols, cells);
  }
  if (x.rows > 0) CheckSameShape(call, "peepholes", peepholes, {ops::kLstmPeepholes, cells});
  CheckSameShape(call, "the output", output, {x.rows, x.rows > 0 ? 2 * cells : 0});
  return cells;
}

/// Calls use(inputs), with the type that suits X's width.
template <class Real, class Use>
void WithInputs(const View<Real>& x, const View<Real>& peepholes, Use use) {
  if (x.shape.cols % ops::kLstmActivations == 0)
    return use(ops::LstmInputs<Real, false>{x, peepholes});
  use(ops::LstmInputs<Real, true>{x, peepholes});
}

}  // namespace

template <class Real, class Space>
void cu::ComputeLstmNonlinearity(const MatrixOps<Real, Space>& x,
                                 const MatrixOps<Real, Space>& peepholes,
                                 MatrixOps<Real, Space>* y) {
  const int32 cells = CountCells(__func__, x.View().shape, peepholes.View().shape, y->View().shape);
  Snapshots snapshots(Space{});
  const auto apart = [&](const auto& in) { return snapshots.Apart(y->View(), in.View()); };
  WithInputs(apart(x), apart(peepholes), [&]<bool kScaled>(ops::LstmInputs<Real, kScaled> inputs) {
    kernels::ForEach(Space{}, ops::LstmForward<Real, kScaled>{inputs, y->View()},
                     {x.NumRows(), cells});
  });
}

template <class Real, class Space>
void cu::BackpropLstmNonlinearity(
    const MatrixOps<Real, Space>& x, const MatrixOps<Real, Space>& peepholes,
    const MatrixOps<Real, Space>& e, const MatrixOps<double, Space>& old_slope_sums,
    const VectorOps<Real, Space>& repair_config, double count, Given<MatrixOps<Real, Space>>* dx,
    Given<MatrixOps<Real, Space>>* d_peepholes, Given<MatrixOps<double, Space>>* value_sums,
    Given<MatrixOps<double, Space>>* slope_sums, Given<MatrixOps<Real, Space>>* repairs) {
  const int32 cells = CountCells(__func__, x.View().shape, peepholes.View().shape, e.View().shape);
  if (x.NumRows() == 0) return;
  CheckSameShape(__func__, "old_slope_sums", old_slope_sums.View().shape,
                 {ops::kLstmActivations, cells});
  DOPPIO_CHECK_DIM(repair_config, int64{2} * ops::kLstmActivations);
  if (dx != nullptr) DOPPIO_CHECK_SAME_SHAPE(x, *dx);
  const bool statistics = d_peepholes != nullptr;
  DOPPIO_CHECK(statistics == (value_sums != nullptr) && statistics == (slope_sums != nullptr) &&
                   statistics == (repairs != nullptr),
               "the last four outputs must all be null, or none");
  if (statistics) {
    DOPPIO_CHECK_SAME_SHAPE(peepholes, *d_peepholes);
    DOPPIO_CHECK_SAME_SHAPE(old_slope_sums, *value_sums);
    DOPPIO_CHECK_SAME_SHAPE(old_slope_sums, *slope_sums);
    DOPPIO_CHECK_SAME_SHAPE(old_slope_sums, *repairs);
  }
  const auto bands = static_cast<int32>(CeilDiv(x.NumRows(), ops::LstmBand(OnGpu(Space{}))));
  const Shape sums_shape{bands, LengthOf(__func__, int64{ops::kLstmSums} * cells)};
  const Scratch<Real> sums(Space{}, statistics ? sums_shape : Shape{});
  const View<Real> out = dx == nullptr ? View<Real>{} : dx->View();
  Snapshots snapshots(Space{});
  const auto apart = [&](const auto& in) { return snapshots.Apart(out, in.View()); };
  ops::LstmRepair<Real> repair{apart(old_slope_sums), apart(repair_config).data, count};
  if (statistics) {
    CheckDisjoint(__func__, {out, d_peepholes->View(), value_sums->View(), slope_sums->View(),
                             repairs->View()});
    repair.slope_sums = snapshots.ApartOrSame(
        slope_sums->View(), snapshots.Apart(value_sums->View(), repair.slope_sums));
  }
  const View<Real> deriv = apart(e);
  WithInputs(apart(x), apart(peepholes), [&]<bool kScaled>(ops::LstmInputs<Real, kScaled> inputs) {
    kernels::ForEach(Space{},
                     ops::LstmBackward<Real, kScaled>{inputs, deriv, repair, out, sums.View()},
                     {bands, cells});
  });
  if (!statistics) return;
  const Scratch<double> totals(Space{}, {ops::kLstmSums, cells}, kStrideEqualNumCols);
  kernels::ReduceCols(Space{}, ops::Sum<double>{}, ops::Assign{}, totals.View().data, sums_shape,
                      sums.View());
  kernels::ForEach(Space{},
                   ops::LstmStatistics<Real>{totals.View(), repair, static_cast<Real>(x.NumRows()),
                                             d_peepholes->View(), value_sums->View(),
                                             slope_sums->View(), repairs->View()},
                   {ops::kLstmActivations, cells});
}

#define DOPPIO_INSTANTIATE(Real, Space)                                                            \
  template void cu::ComputeLstmNonlinearity(                                                       \
      const MatrixOps<Real, Space>&, const MatrixOps<Real, Space>&, MatrixOps<Real, Space>*);      \
  template void cu::BackpropLstmNonlinearity(                                                      \
      const MatrixOps<Real, Space>&, const MatrixOps<Real, Space>&, const MatrixOps<Real, Space>&, \
      const MatrixOps<double, Space>&, const VectorOps<Real, Space>&, double,                      \
      MatrixOps<Real, Space>*, MatrixOps<Real, Space>*, MatrixOps<double, Space>*,                 \
      MatrixOps<double, Space>*, MatrixOps<Real, Space>*);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
