// Softmax of rows and of vectors, and its derivatives.

#include "kernels/ops/softmax.h"

#include "matrix/bodies.h"

namespace doppio {
namespace {

/// Reads the vector twice. As one row it would be read three times, once it outgrows the chip.
template <class Ending, class Space, class Real>
void SoftMaxOfLongVector(Space space, const View<Real>& v) {
  const Scratch<typename ops::PeakAndSum<Real>::State> total(space, {1, 1});
  const Scratch<Ending> ending(space, {1, 1});
  kernels::ReduceAllInto(space, ops::PeakAndSum<Real>{}, total.View().data, v.shape, v);
  kernels::ForEach(space, ops::PrepareEnding<Real, Ending>{total.View().data, ending.View().data},
                   {1, 1});
  kernels::Map(space, ops::Apply{}, v, v, PerRow<Ending>{ending.View().data, 0});
}

}  // namespace

template <class Real, class Space>
void MatrixOps<Real, Space>::SoftMaxPerRow(const Mat& x) {
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  kernels::MapRows(Space{}, ops::Softmax<Real>{}, View(), x.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::LogSoftMaxPerRow(const Mat& x) {
  DOPPIO_CHECK_SAME_SHAPE(*this, x);
  kernels::MapRows(Space{}, ops::LogSoftmax<Real>{}, View(), x.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::DiffSoftmaxPerRow(const Mat& y, const Mat& e) {
  DOPPIO_CHECK_SAME_SHAPE(*this, y);
  DOPPIO_CHECK_SAME_SHAPE(*this, e);
  kernels::MapRows(Space{}, ops::DiffSoftmax<Real>{}, View(), y.View(), e.View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::DiffLogSoftmaxPerRow(const Mat& y, const Mat& e) {
  DOPPIO_CHECK_SAME_SHAPE(*this, y);
  DOPPIO_CHECK_SAME_SHAPE(*this, e);
  kernels::MapRows(Space{}, ops::DiffLogSoftmax<Real>{}, View(), y.View(), e.View());
}

template <class Real, class Space>
void VectorOps<Real, Space>::SoftMaxInPlace(bool take_log, Real* log_sum) {
  if (log_sum == nullptr) {
    const Space space(take_log ? "ApplyLogSoftMax" : "ApplySoftMax");
    constexpr MatrixIndexT kMaxAsOneRow = 1 << 20;
    if (OnGpu(space) && Dim() > kMaxAsOneRow) {
      if (take_log) return SoftMaxOfLongVector<ops::SubtractLogSum<Real>>(space, View());
      return SoftMaxOfLongVector<ops::ScaledExp<Real>>(space, View());
    }
    if (take_log) return kernels::MapRows(space, ops::LogSoftmax<Real>{}, View(), View());
    return kernels::MapRows(space, ops::Softmax<Real>{}, View(), View());
  }
  const Real peak = Max();
  const Real sum =
      kernels::ReduceAll(Space{}, ops::SumOfExps<Real>{{}, peak}, View().shape, View());
  if (take_log) {
    kernels::Map(Space{}, ops::SubtractLogSum<Real>{peak, math::Log(sum)}, View(), View());
  } else {
    kernels::Map(Space{}, ops::ScaledExp<Real>{peak, 1 / sum}, View(), View());
  }
  if (log_sum != nullptr) *log_sum = peak + math::Log(sum);
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are types.
#define DOPPIO_INSTANTIATE(Real, Space)                                               \
  template void MatrixOps<Real, Space>::SoftMaxPerRow(const Mat&);                    \
  template void MatrixOps<Real, Space>::LogSoftMaxPerRow(const Mat&);                 \
  template void MatrixOps<Real, Space>::DiffSoftmaxPerRow(const Mat&, const Mat&);    \
  template void MatrixOps<Real, Space>::DiffLogSoftmaxPerRow(const Mat&, const Mat&); \
  template void VectorOps<Real, Space>::SoftMaxInPlace(bool, Real*);
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
