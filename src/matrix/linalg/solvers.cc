#include "doppio/matrix/solvers.h"

#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "doppio/base/log.h"
#include "doppio/matrix/host-functions.h"
#include "matrix/bodies.h"

namespace doppio {
namespace {

/// tr(M' P Y) - tr(P M Q M') / 2, with M's rows as the unknowns. Each solver is a case of it.
struct Quadratic {
  Matrix<double> q;
  Matrix<double> y;
  Matrix<double> p;
  /// Q is not floored if its least eigenvalue is above this part of its largest.
  double regular_above = std::numeric_limits<double>::infinity();
};

/// Q+ = R R'
struct FlooredInverse {
  Matrix<double> root;
  MatrixIndexT floored = 0;
};

FlooredInverse InvertWithFloor(const Quadratic& problem, const SolverOptions& options) {
  const MatrixIndexT n = problem.q.NumRows();
  Vector<double> scales(n, kUndefined);
  for (MatrixIndexT i = 0; i < n; ++i) {
    const double diagonal = problem.q(i, i);
    scales(i) = options.diagonal_precondition && diagonal > 0 ? 1 / std::sqrt(diagonal) : 1;
  }
  SpMatrix<double> scaled(n);
  scaled.AddVec2Sp(1, scales, SpMatrix<double>(problem.q, kTakeLower), 0);
  Vector<double> s(n, kUndefined);
  FlooredInverse inverse{Matrix<double>(n, n, kUndefined)};
  scaled.SymPosSemiDefEig(&s, &inverse.root);
  if (!(s.Min() > problem.regular_above * s.Max())) {
    s.ApplyFloor(Larger(options.eps, s.Max() / options.K), &inverse.floored);
  }
  s.ApplyPow(-0.5);
  inverse.root.MulColsVec(s);
  inverse.root.MulRowsVec(scales);
  return inverse;
}

/// Returns the gain.
double Maximise(const char* call, const Quadratic& problem, const SolverOptions& options,
                MatrixBase<double>* m) {
  if (m->NumRows() == 0) return 0;
  const std::string name = fmt::format("{} for {}", call, options.name);
  if (problem.q.IsZero(0)) {
    Warn(name + ": the quadratic term is 0, so nothing changes");
    return 0;
  }
  Matrix<double> slope(problem.y);
  slope.AddMatMat(-1, *m, kNoTrans, problem.q, kNoTrans, 1);
  CheckFinite(name.c_str(), slope);
  const auto [root, floored] =
      WithLocation(name, [&] { return InvertWithFloor(problem, options); });
  if (floored > 0 && options.print_debug_output) {
    detail::Log(fmt::format("{}: floored {} of {} eigenvalues", name, floored, root.NumRows()));
  }
  // With no floor the old M has no say, and would only bring rounding errors.
  const bool is_delta = options.optimize_delta && floored > 0;
  Matrix<double> next(*m);
  next.AddMatMatMat(1, is_delta ? slope : problem.y, kNoTrans, root, kNoTrans, root, kTrans,
                    is_delta ? 1 : 0);
  Matrix<double> step(next);
  step.AddMat(-1, *m);
  // The gain is the step times the slope at its middle, which has no large terms that cancel.
  slope.AddMatMat(-0.5, step, kNoTrans, problem.q, kNoTrans, 1);
  const double gain = TraceMatMatMat(problem.p, kNoTrans, slope, kNoTrans, step, kTrans);
  if (!(gain >= 0)) return 0;
  m->CopyFromMat(next);
  return gain;
}

template <class Real>
Matrix<double> AsWideRow(const VectorBase<Real>& v) {
  Matrix<double> row(Smaller(v.Dim(), 1), v.Dim(), kUndefined);
  row.CopyRowsFromVec(v);
  return row;
}

Matrix<double> UnitWeight() {
  Matrix<double> one(1, 1);
  one.SetUnit();
  return one;
}

template <class Real>
void CheckSide(const char* call, const char* name, const SpMatrix<Real>& a, MatrixIndexT side) {
  CheckSameShape(call, name, {a.NumRows(), a.NumRows()}, {side, side});
}

}  // namespace

void SolverOptions::Check() const {
  DOPPIO_CHECK(K > 10 && eps < 1e-10,
               "K is {} and eps is {}, but they must be above 10 and below 1e-10", K, eps);
}

template <class Real>
Real SolveQuadraticProblem(const SpMatrix<Real>& h, const VectorBase<Real>& g,
                           const SolverOptions& options, VectorBase<Real>* x) {
  options.Check();
  CheckSide(__func__, "H", h, x->Dim());
  DOPPIO_CHECK_DIM(g, x->Dim());
  Matrix<double> wide = AsWideRow(*x);
  const double gain =
      Maximise(__func__, {Matrix<double>(h), AsWideRow(g), UnitWeight()}, options, &wide);
  x->CopyRowsFromMat(wide);
  return static_cast<Real>(gain);
}

template <class Real>
Real SolveQuadraticMatrixProblem(const SpMatrix<Real>& q, const MatrixBase<Real>& y,
                                 const SpMatrix<Real>& p, const SolverOptions& options,
                                 MatrixBase<Real>* m) {
  options.Check();
  CheckSide(__func__, "Q", q, m->NumCols());
  CheckSide(__func__, "P", p, m->NumRows());
  DOPPIO_CHECK_SAME_SHAPE(*m, y);
  Matrix<double> wide(*m);
  const double gain =
      Maximise(__func__, {Matrix<double>(q), Matrix<double>(y), Matrix<double>(p)}, options, &wide);
  m->CopyFromMat(wide);
  return static_cast<Real>(gain);
}

// A T with T P1 T' = I and T P2 T' = diag(d) separates the rows of N, where M = T' N. Row i has the
// linear term (T G)(i), and the quadratic term Q1 + d(i) Q2.
template <class Real>
Real SolveDoubleQuadraticMatrixProblem(const MatrixBase<Real>& g, const SpMatrix<Real>& p1,
                                       const SpMatrix<Real>& p2, const SpMatrix<Real>& q1,
                                       const SpMatrix<Real>& q2, const SolverOptions& options,
                                       MatrixBase<Real>* m) {
  options.Check();
  const MatrixIndexT rows = m->NumRows(), cols = m->NumCols();
  DOPPIO_CHECK_SAME_SHAPE(*m, g);
  CheckSide(__func__, "P1", p1, rows);
  CheckSide(__func__, "P2", p2, rows);
  CheckSide(__func__, "Q1", q1, cols);
  CheckSide(__func__, "Q2", q2, cols);
  if (rows == 0) return 0;
  Matrix<double> factor(p1), inverse(rows, rows), axes(rows, rows);
  WithLocation(fmt::format("{}: P1", __func__), [&] { factor.Cholesky(&inverse); });
  SpMatrix<double> whitened(rows);
  whitened.AddMat2Sp(1, inverse, kNoTrans, SpMatrix<double>(p2));
  Vector<double> d(rows);
  whitened.SymPosSemiDefEig(&d, &axes);

  Matrix<double> linear(rows, cols), unknowns(rows, cols);
  linear.AddMatMatMat(1, axes, kTrans, inverse, kNoTrans, Matrix<double>(g), kNoTrans, 0);
  unknowns.AddMatMatMat(1, axes, kTrans, factor, kTrans, Matrix<double>(*m), kNoTrans, 0);
  // What rounding leaves of an eigenvalue 0: that of the operands, or that of the decomposition.
  const double noise = Larger<double>(std::numeric_limits<Real>::epsilon(),
                                      cols * std::numeric_limits<double>::epsilon());
  double gain = 0;
  for (MatrixIndexT i = 0; i < rows; ++i) {
    Quadratic problem{Matrix<double>(q1), Matrix<double>(linear.RowRange(i, 1)), UnitWeight(),
                      noise};
    problem.q.AddSp(d(i), q2);
    SubMatrix<double> row = unknowns.RowRange(i, 1);
    gain += Maximise(__func__, problem, options, &row);
  }
  Matrix<double> result(rows, cols);
  result.AddMatMatMat(1, inverse, kTrans, axes, kNoTrans, unknowns, kNoTrans, 0);
  m->CopyFromMat(result);
  return static_cast<Real>(gain);
}

template <class Real>
int32 LinearCgd(const LinearCgdOptions& options, const SpMatrix<Real>& a, const VectorBase<Real>& b,
                VectorBase<Real>* x) {
  CheckSide(__func__, "A", a, x->Dim());
  DOPPIO_CHECK_DIM(b, x->Dim());
  const Vector<Real> start(*x);
  Vector<Real> residual(b.Dim(), kUndefined), product(b.Dim(), kUndefined);
  // Norms are squared throughout.
  const auto compute_residual = [&] {
    residual.CopyFromVec(b);
    residual.AddSpVec(-1, a, *x, 1);
    return VecVec(residual, residual);
  };
  const Real first_norm = compute_residual();
  const double goal =
      Larger<double>(std::pow(options.max_error, 2), std::numeric_limits<Real>::min());
  const double drift = std::pow(options.recompute_residual_factor, 2);
  Real norm = first_norm, recomputed_norm = first_norm;
  Vector<Real> direction(residual);
  int32 steps = 0;
  for (; steps - 5 < b.Dim() && steps != options.max_iters; ++steps) {
    product.AddSpVec(1, a, direction, 0);
    const Real curvature = VecVec(direction, product);
    if (curvature == 0) break;
    const Real length = VecVec(direction, residual) / curvature;
    x->AddVec(length, direction);
    residual.AddVec(-length, product);
    const Real last_norm = std::exchange(norm, VecVec(residual, residual));
    if (norm < drift * recomputed_norm || drift * norm > recomputed_norm) {
      norm = recomputed_norm = compute_residual();
    }
    if (norm <= goal) return steps;
    direction.AddVec(1, residual, norm / last_norm);
  }
  // From a start at the solution, rounding alone may make the residual grow.
  if (!(norm <= first_norm || norm <= 1e-10 * VecVec(b, b))) {
    Warn(fmt::format("LinearCgd: the residual grew from {} to {} in {} steps; solving directly",
                     std::sqrt(first_norm), std::sqrt(norm), steps));
    x->CopyFromVec(start);
    SolveQuadraticProblem(a, b, SolverOptions("LinearCgd"), x);
  }
  return steps;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define DOPPIO_INSTANTIATE(Real)                                                              \
  template Real SolveQuadraticProblem(const SpMatrix<Real>&, const VectorBase<Real>&,         \
                                      const SolverOptions&, VectorBase<Real>*);               \
  template Real SolveQuadraticMatrixProblem(const SpMatrix<Real>&, const MatrixBase<Real>&,   \
                                            const SpMatrix<Real>&, const SolverOptions&,      \
                                            MatrixBase<Real>*);                               \
  template Real SolveDoubleQuadraticMatrixProblem(                                            \
      const MatrixBase<Real>&, const SpMatrix<Real>&, const SpMatrix<Real>&,                  \
      const SpMatrix<Real>&, const SpMatrix<Real>&, const SolverOptions&, MatrixBase<Real>*); \
  template int32 LinearCgd(const LinearCgdOptions&, const SpMatrix<Real>&,                    \
                           const VectorBase<Real>&, VectorBase<Real>*);
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_INSTANTIATE(float)
DOPPIO_INSTANTIATE(double)

}  // namespace doppio
