// Softmax of rows and of vectors, and its derivatives.

#include "doppio/kernels/ops/softmax.h"

#include "doppio/matrix/bodies.h"

namespace doppio {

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

DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE_OPS)

}  // namespace doppio
