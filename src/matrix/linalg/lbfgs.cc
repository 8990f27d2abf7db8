#include "doppio/matrix/lbfgs.h"

#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "matrix/bodies.h"

namespace doppio {
namespace {

template <class Real>
Vector<Real> Difference(const VectorBase<Real>& a, const VectorBase<Real>& b) {
  Vector<Real> difference(a);
  difference.AddVec(-1, b);
  return difference;
}

}  // namespace

template <class Real>
OptimizeLbfgs<Real>::OptimizeLbfgs(const VectorBase<Real>& start, const LbfgsOptions& options)
    : options_(options), proposed_(start) {
  DOPPIO_CHECK(start.Dim() > 0, "the starting point is empty");
  DOPPIO_CHECK(options.m > 0 && options.avg_step_length > 0,
               "m is {} and avg_step_length is {}, but both must be positive", options.m,
               options.avg_step_length);
  DOPPIO_CHECK(options.d > 1, "d is {} but must be above 1", options.d);
  best_.x = start;
}

template <class Real>
const VectorBase<Real>& OptimizeLbfgs<Real>::GetValue(Real* value) const {
  if (value != nullptr) *value = Sign() * best_.value;
  return best_.x;
}

template <class Real>
void OptimizeLbfgs<Real>::DoStep(Real value, const VectorBase<Real>& gradient) {
  DOPPIO_CHECK_DIM(gradient, proposed_.Dim());
  Point trial{proposed_, Sign() * value, Vector<Real>(gradient)};
  trial.gradient.Scale(Sign());
  if (trial.value < best_.value) best_ = {trial.x, trial.value, {}};
  if (search_.factor != 0) return ContinueSearch(std::move(trial));
  current_ = std::move(trial);
  StartSearch();
}

template <class Real>
void OptimizeLbfgs<Real>::DoStep(Real value, const VectorBase<Real>& gradient,
                                 const VectorBase<Real>& diagonal) {
  DOPPIO_CHECK_DIM(diagonal, proposed_.Dim());
  Vector<Real> inverse(diagonal);
  inverse.Scale(Sign());
  DOPPIO_CHECK(inverse.Min() > 0, "the diagonal holds {}, but must be {}", Sign() * inverse.Min(),
               options_.minimize ? "positive for a minimum" : "negative for a maximum");
  inverse.InvertElements();
  inverse_diagonal_.Swap(&inverse);
  DoStep(value, gradient);
}

template <class Real>
Real OptimizeLbfgs<Real>::RecentStepLength() const {
  const size_t count = step_lengths_.size();
  if (count == 0) return std::numeric_limits<Real>::infinity();
  if (count >= 2 && step_lengths_[count - 1] == 0 && step_lengths_[count - 2] == 0) return 0;
  return std::accumulate(step_lengths_.begin(), step_lengths_.end(), Real{0}) / count;
}

template <class Real>
Real OptimizeLbfgs<Real>::FirstRate() const {
  const Real norm = current_.gradient.Norm(2);
  if (norm > 0 && options_.first_step_length > 0) return options_.first_step_length / norm;
  if (norm > 0 && options_.first_step_impr > 0) return options_.first_step_impr / norm / norm;
  return options_.first_step_learning_rate;
}

// The two-loop recursion.
template <class Real>
void OptimizeLbfgs<Real>::StartSearch() {
  Vector<Real> direction(current_.gradient);
  std::vector<Real> weights(pairs_.size());
  for (size_t i = pairs_.size(); i-- > 0;) {
    weights[i] = VecVec(pairs_[i].step, direction) / pairs_[i].curvature;
    direction.AddVec(-weights[i], pairs_[i].change);
  }
  if (inverse_diagonal_.Dim() > 0 && !step_lengths_.empty()) {
    direction.MulElements(inverse_diagonal_);
  } else if (pairs_.empty()) {
    direction.Scale(FirstRate());
  } else {
    const Pair& last = pairs_.back();
    const Real scale = last.curvature / VecVec(last.change, last.change);
    direction.Scale(std::isfinite(scale) ? scale : 1);
  }
  for (size_t i = 0; i < pairs_.size(); ++i) {
    direction.AddVec(weights[i] - VecVec(pairs_[i].change, direction) / pairs_[i].curvature,
                     pairs_[i].step);
  }
  proposed_ = Difference<Real>(current_.x, direction);
  search_ = {.factor = options_.d};
}

template <class Real>
void OptimizeLbfgs<Real>::ContinueSearch(Point trial) {
  if (search_.failures > options_.max_line_search_iters / 2) return Restart(std::move(trial));
  Vector<Real> step = Difference<Real>(trial.x, current_.x);
  const Real slope = VecVec(step, current_.gradient);
  const bool is_too_long = !(trial.value <= current_.value + options_.c1 * slope);
  if (!is_too_long && VecVec(step, trial.gradient) >= options_.c2 * slope) {
    Vector<Real> change = Difference<Real>(trial.gradient, current_.gradient);
    const Real curvature = VecVec(step, change);
    if (!(curvature > 0)) return Restart(std::move(trial));
    pairs_.push_back({std::move(step), std::move(change), curvature});
    if (std::ssize(pairs_) > options_.m) pairs_.pop_front();
    return MoveTo(std::move(trial));
  }
  if (++search_.failures > 1 && is_too_long != search_.was_too_long) {
    search_.factor = std::sqrt(search_.factor);
  }
  search_.was_too_long = is_too_long;
  proposed_.CopyFromVec(current_.x);
  proposed_.AddVec(is_too_long ? 1 / search_.factor : search_.factor, step);
  if (proposed_.ApproxEqual(current_.x, 0)) Restart(std::move(trial));
}

template <class Real>
void OptimizeLbfgs<Real>::Restart(Point trial) {
  pairs_.clear();
  MoveTo(trial.value < current_.value ? std::move(trial) : current_);
}

template <class Real>
void OptimizeLbfgs<Real>::MoveTo(Point point) {
  step_lengths_.push_back(Difference<Real>(point.x, current_.x).Norm(2));
  if (std::ssize(step_lengths_) > options_.avg_step_length) step_lengths_.pop_front();
  current_ = std::move(point);
  StartSearch();
}

template class OptimizeLbfgs<float>;
template class OptimizeLbfgs<double>;

}  // namespace doppio
