/// Limited-memory BFGS (Nocedal and Wright, Numerical Optimization, chapter 7), with Kaldi's line
/// search.
#pragma once

#include <deque>
#include <limits>

#include "doppio/matrix/vector.h"

namespace doppio {

struct DOPPIO_API LbfgsOptions {
  // NOLINTNEXTLINE(google-explicit-constructor): Kaldi's is implicit.
  LbfgsOptions(bool is_minimum = true) : minimize(is_minimum) {}

  bool minimize;
  int32 m = 10;  ///< the number of past steps that shape the next

  /// The first step follows the gradient. It has the length first_step_length if that is positive.
  /// Otherwise it aims to gain first_step_impr if that is positive, and else it is the gradient
  /// times the learning rate.
  float first_step_learning_rate = 1;
  float first_step_length = 0;
  float first_step_impr = 0;

  /// The constants of the weak Wolfe conditions: for the gain, and for the slope.
  float c1 = 1e-4F;
  float c2 = 0.9F;
  /// A step that is too long is divided by this, and one too short is multiplied. Each reversal
  /// first takes its square root.
  float d = 2;
  /// A search that has failed more often than half of this tries one more point, and then restarts
  /// from its better end.
  int32 max_line_search_iters = 50;
  int32 avg_step_length = 4;  ///< the number of steps that RecentStepLength averages
};

/// The caller drives it: evaluate the function at GetProposedValue(), pass the result to DoStep,
/// and repeat.
template <class Real>
class DOPPIO_API OptimizeLbfgs {
 public:
  OptimizeLbfgs(const VectorBase<Real>& start, const LbfgsOptions& options);

  const VectorBase<Real>& GetProposedValue() const { return proposed_; }
  /// The best point that has been evaluated, and its value.
  const VectorBase<Real>& GetValue(Real* value = nullptr) const;

  /// A value that is infinitely bad says that the point is out of bounds.
  void DoStep(Real value, const VectorBase<Real>& gradient);
  /// With the Hessian's diagonal, which is negative for a maximum. From now on it scales each step
  /// but the very first.
  void DoStep(Real value, const VectorBase<Real>& gradient, const VectorBase<Real>& diagonal);

  /// The mean length of the last steps: infinity before any, and 0 after two zeros in a row.
  Real RecentStepLength() const;

 private:
  // Values and gradients are those of the function that is minimised: f, or else -f.
  struct Point {
    Vector<Real> x;
    Real value = std::numeric_limits<Real>::infinity();
    Vector<Real> gradient;
  };
  struct Pair {
    Vector<Real> step;
    Vector<Real> change;  ///< of the gradient
    Real curvature;       ///< their dot product
  };
  struct Search {
    Real factor = 0;  ///< 0 until the first search starts
    int32 failures = 0;
    bool was_too_long = false;
  };

  Real Sign() const { return options_.minimize ? 1 : -1; }
  Real FirstRate() const;
  void StartSearch();
  void ContinueSearch(Point trial);
  void Restart(Point trial);
  void MoveTo(Point point);

  LbfgsOptions options_;
  Point current_;
  Point best_;
  Vector<Real> proposed_;
  Vector<Real> inverse_diagonal_;  ///< empty unless the caller has given one
  std::deque<Pair> pairs_;
  std::deque<Real> step_lengths_;
  Search search_;
};

}  // namespace doppio
