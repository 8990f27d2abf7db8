// Scaling rows to a given root mean square, and its derivative.

#include "kernels/ops/normalize.h"

#include "doppio/matrix/cu-math.h"
#include "kernels/ops/elementwise.h"
#include "matrix/bodies.h"

namespace doppio {
namespace {

/// The part of an output, or of its derivative, that lies before the column of logarithms.
template <class Real>
View<Real> WithoutLog(const char* call, const char* name, View<Real> output, Shape input,
                      bool add_log) {
  const bool extra = add_log && input.Size() > 0;
  CheckSameShape(call, name, output.shape, {input.rows, input.cols + (extra ? 1 : 0)});
  output.shape = input;
  return output;
}

template <class Real>
Real InverseTarget(const char* call, int32 cols, Real rms) {
  if (!(rms > 0)) Fail("{}: the target root mean square is {} but must be positive", call, rms);
  return 1 / (static_cast<Real>(cols) * rms * rms);
}

}  // namespace

template <class Real, class Space>
void cu::NormalizePerRow(const MatrixOps<Real, Space>& x, Given<Real> rms, bool add_log,
                         MatrixOps<Real, Space>* y) {
  const Shape shape = x.View().shape;
  const View<Real> out = WithoutLog(__func__, "y", y->View(), shape, add_log);
  const Real inverse_target = InverseTarget(__func__, shape.cols, rms);
  Snapshots snapshots(Space{});
  const View<Real> in = IsSameView(out, x.View()) ? out : snapshots.Apart(y->View(), x.View());
  if (add_log) {  // First, since X may be overwritten.
    const Scratch<Real> logs(Space{}, {1, shape.rows});
    kernels::ReduceRows(Space{}, ops::SumOfSquares<Real>{},
                        ops::AssignLogRms<Real>{inverse_target, math::Log(rms)}, logs.View().data,
                        shape, in);
    const View<Real> column{out.data + shape.cols, {shape.rows, 1}, out.stride};
    kernels::Map(Space{}, ops::Copy{}, column, AsColumn(logs.View()));
  }
  kernels::MapRows(Space{}, ops::Normalize<Real>{inverse_target}, out, in);
}

template <class Real, class Space>
void cu::DiffNormalizePerRow(const MatrixOps<Real, Space>& x, const MatrixOps<Real, Space>& e,
                             Given<Real> rms, bool add_log, MatrixOps<Real, Space>* g) {
  DOPPIO_CHECK_SAME_SHAPE(x, *g);
  const View<Real> deriv = WithoutLog(__func__, "e", e.View(), x.View().shape, add_log);
  const ops::DiffNormalize<Real> op{InverseTarget(__func__, x.NumCols(), rms),
                                    /*add=*/g->Data() != e.Data()};
  if (!add_log) return kernels::MapRows(Space{}, op, g->View(), x.View(), deriv);

  // The second pass reads these after the first has written G.
  Snapshots snapshots(Space{});
  const View<Real> in = snapshots.Apart(g->View(), x.View());
  const View<Real> log_deriv = snapshots.Apart(
      g->View(), View<Real>{deriv.data + x.NumCols(), {x.NumRows(), 1}, deriv.stride});
  kernels::MapRows(Space{}, op, g->View(), in, deriv);
  const Real floor = static_cast<Real>(x.NumCols()) * ops::kSquareFloor<Real>;
  kernels::MapRows(Space{}, ops::AddDiffLogRms<Real>{floor}, g->View(), in,
                   PerRow<Real>{log_deriv.data, log_deriv.stride});
}

#define DOPPIO_INSTANTIATE(Real, Space)                                            \
  template void cu::NormalizePerRow(const MatrixOps<Real, Space>&, Real, bool,     \
                                    MatrixOps<Real, Space>*);                      \
  template void cu::DiffNormalizePerRow(const MatrixOps<Real, Space>&,             \
                                        const MatrixOps<Real, Space>&, Real, bool, \
                                        MatrixOps<Real, Space>*);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
