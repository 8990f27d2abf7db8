/// The reductions to one number. Each is written once, for the call that returns the number and for
/// the one that leaves it on the device.
#pragma once

#include <optional>

#include "doppio/kernels/sparse-view.h"
#include "kernels/indexed-operands.h"
#include "kernels/ops/pnorm.h"
#include "kernels/ops/triangles.h"
#include "matrix/lists.h"
#include "matrix/packed/packed-views.h"

namespace doppio::detail {

/// Calls reduce(op, finish, more...) for the two passes of a p-norm whose powers cannot overflow.
/// The second gets `peak`, which stands for the result of the first.
template <class Real, class Reduce, class Peak>
void TakeScaledPnorm(Real p, Reduce reduce, Peak peak) {
  reduce(ops::MaxAbs<Real>{}, ops::Assign{});
  reduce(ops::SumOfScaledPowers<Real>{{}, p}, ops::ScaleByRoot<Real>{1 / p}, peak);
}

/// Calls reduce(op, finish, more...) for a p-norm: once if p allows that, and else as
/// TakeScaledPnorm.
template <class Real, class Reduce, class Peak>
void TakePnorm(Real p, Reduce reduce, Peak peak) {
  if (p == 0) return reduce(ops::CountNonzero<Real>{}, ops::Assign{});
  if (p == 1) return reduce(ops::SumOfAbs<Real>{}, ops::Assign{});
  if (p == 2) return reduce(ops::SumOfSquares<Real>{}, ops::AssignSqrt{});
  if (p == math::kInfinity<Real>) return reduce(ops::MaxAbs<Real>{}, ops::Assign{});
  TakeScaledPnorm(p, reduce, peak);
}

/// Whether no square can have overflowed, or been lost to underflow, on the way to this 2-norm.
template <class Real>
bool IsReliableNorm(Real norm) {
  using Limits = std::numeric_limits<Real>;
  return norm <= Limits::max() && norm * Limits::epsilon() >= std::sqrt(Limits::min());
}

template <class Real>
void CheckPower(const char* call, Real p) {
  if (!(p >= 0)) Fail("{}: p is {} but must be 0 or more", call, p);
}

/// tr(X Y) for symmetric matrices of n rows, from their stored elements, on the CPU.
template <class Real, class Other>
Real TraceOfPacked(int32 n, const View<Real>& x, const View<Other>& y) {
  const auto product = [&](int64 i) { return double{x.data[i]} * static_cast<Real>(y.data[i]); };
  double diagonal = 0;
  for (int32 r = 0; r < n; ++r) diagonal += product(TriangleSize(r) + r);
  double trace =
      2.0 * kernels::ReduceAll(Host{}, ops::SumOfProducts<Real>{}, x.shape, x, y) - diagonal;
  if (!std::isfinite(trace)) {  // The subtraction may have spoilt it.
    trace = diagonal;
    for (int32 r = 0; r < n; ++r) {
      for (int32 c = 0; c < r; ++c) trace += 2 * product(TriangleSize(r) + c);
    }
  }
  return static_cast<Real>(trace);
}

/// The reductions, for the public call whose name is `call`.
template <class Real, class Space>
class Totals {
  using Mat = MatrixOps<Real, Space>;
  using Vec = VectorOps<Real, Space>;

 public:
  /// With this constructor, each method waits for its result and returns it.
  explicit Totals(const char* call) : call_(call), space_(call) { CheckMayWait(space_); }
  /// With this one, each method writes its result to `out`, which lies in the space, and returns 0.
  explicit Totals(Real* out, const char* call) : call_(call), space_(call), out_(out) {}

  Real Sum(const View<Real>& a) {
    if (OnGpu(space_)) return Reduce(ops::Sum<Real>{}, ops::Assign{}, a.shape, a);
    return Reduce(ops::Sum<double>{}, ops::Assign{}, a.shape, a);
  }

  Real Max(const View<Real>& a) { return Reduce(ops::Max<Real>{}, ops::Assign{}, a.shape, a); }
  Real Min(const View<Real>& a) { return Reduce(ops::Min<Real>{}, ops::Assign{}, a.shape, a); }
  Real Max(const Mat& a) { return Max(NotEmpty(a)); }
  Real Min(const Mat& a) { return Min(NotEmpty(a)); }

  Real Norm(const View<Real>& a, Real p) {
    CheckPower(call_, p);
    const auto reduce = [&](auto op, auto finish, auto... peak) {
      Reduce(op, finish, a.shape, a, peak()...);
    };
    std::optional<Staged<Real>> staged;
    const auto peak = [&] {
      return PerRow<Real>{out_ != nullptr ? out_ : staged.emplace(space_, &result_, 1).Data(), 0};
    };
    TakePnorm(p, reduce, peak);
    if (p == 2 && out_ == nullptr && !IsReliableNorm(result_)) TakeScaledPnorm(p, reduce, peak);
    return result_;
  }

  Real Trace(const Mat& a, bool check_square) {
    if (check_square) CheckSquare(call_, a.View().shape);
    return Sum(Diagonal(a.View()));
  }

  Real Trace(const PackedOps<Real, Space>& a) {
    return Reduce(ops::Sum<Real>{}, ops::Assign{}, {a.NumRows(), 1}, DiagonalOf(a));
  }

  Real TraceMatMat(const Mat& a, const Mat& b, MatrixTransposeType t) {
    CheckSameShape(call_, "op(b)", ShapeOf(b.View(), t), ShapeOf(a.View(), kTrans));
    WithOperand(b.View(), Opposite(t), [&](auto operand) {
      Reduce(ops::SumOfProducts<Real>{}, ops::Assign{}, a.View().shape, a.View(), operand);
    });
    return result_;
  }

  Real TraceMatSmat(const Mat& a, const SparseView<Real>& b, MatrixTransposeType t) {
    CheckSameShape(call_, "op(b)", ShapeOf(b.shape, t), ShapeOf(a.View(), kTrans));
    return Reduce(ops::SumOfProducts<double>{}, ops::Assign{}, {1, b.count},
                  AsRow(b.values, b.count),
                  ElementsAt<Real>{Strided<Real>(a.View(), t == kNoTrans), b.pairs});
  }

  template <class Other>
  Real TraceSpSp(const SpOps<Real, Space>& a, const SpOps<Other, Space>& b) {
    CheckSameShape(call_, "a", FullShape(a), FullShape(b));
    // The diagonal counts once, and every other stored element twice.
    if (!OnGpu(space_)) {
      RunOnCpu(space_,
               [n = a.NumRows(), x = Stored(a), y = Stored(b),
                out = out_ != nullptr ? out_ : &result_] { *out = TraceOfPacked(n, x, y); });
      return result_;
    }
    PackedOps<Real, Space> weighted(b);
    weighted.ScaleDiag(0.5);
    return Reduce(ops::SumOfProducts<Real>{}, ops::Blend<Real>{2, 0}, Stored(a).shape, Stored(a),
                  Stored(weighted));
  }

  template <class Other>
  Real VecVec(const Vec& u, const VectorOps<Other, Space>& v) {
    CheckSameDim(call_, "v", v.Dim(), u.Dim());
    return Reduce(ops::SumOfProducts<Real>{}, ops::Assign{}, u.View().shape, u.View(), v.View());
  }

  Real VecMatVec(const Vec& u, const Mat& a, const Vec& v) {
    CheckSameDim(call_, "u", u.Dim(), a.NumRows());
    CheckSameDim(call_, "v", v.Dim(), a.NumCols());
    DenseVector<Real, Space> product(a.NumRows(), kUndefined);
    product.AddMatVec(1, a, kNoTrans, v, 0);
    return VecVec(u, product);
  }

 private:
  View<Real> NotEmpty(const Mat& a) const {
    if (a.NumRows() == 0) Fail("{}: the matrix is empty", call_);
    return a.View();
  }

  template <class Op, class Finish, class... In>
  Real Reduce(Op op, Finish finish, Shape shape, In... in) {
    using State = typename Op::State;
    if (out_ == nullptr) {
      finish(kernels::ReduceAll(space_, op, shape, in...), &result_);
    } else if constexpr (std::is_same_v<Finish, ops::Assign> && std::is_same_v<State, Real>) {
      kernels::ReduceAllInto(space_, op, out_, shape, in...);
    } else {
      const Scratch<State> total(space_, {1, 1});
      kernels::ReduceAllInto(space_, op, total.View().data, shape, in...);
      kernels::ForEach(space_, ops::Finishing<Finish, Real, State>{finish, total.View().data, out_},
                       {1, 1});
    }
    return result_;
  }

  const char* call_;
  Space space_;
  Real* out_ = nullptr;
  Real result_ = 0;
};

}  // namespace doppio::detail
