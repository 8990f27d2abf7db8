// The Cholesky factor, and the inverses that come from a triangle.

#include <cmath>

#include "doppio/matrix/packed-matrix.h"
#include "doppio/runtime/threads.h"
#include "kernels/ops/triangles.h"
#include "kernels/triangular.h"
#include "matrix/bodies.h"

namespace doppio {
namespace {

template <class Real, class Space>
[[noreturn]] void FailAtPivot(const char* call, const MatrixOps<Real, Space>& a, int32 pivot) {
  Dense<Real, Space> corner(
      MatrixRef<Real, Space>({a.View().data, {pivot + 1, pivot + 1}, a.Stride()}));
  corner.SetZeroAboveDiag();
  const Real largest =
      kernels::ReduceAll(Space{}, ops::MaxAbs<Real>{}, corner.View().shape, corner.View());
  const char* cause = std::isnan(largest) ? "holds a NaN" : "holds an infinity";
  Fail("{}: the matrix {}: pivot {} (from 0) of {} fails", call,
       std::isfinite(largest) ? "is not positive definite" : cause, pivot, a.NumRows());
}

/// L' in the upper triangle, from A's lower.
template <class Real, class Space>
Dense<Real, Space> UpperFactor(const char* call, const MatrixOps<Real, Space>& a) {
  CheckSquare(call, a.View().shape);
  Dense<Real, Space> u(a, kTrans);
  if (u.NumRows() == 0) return u;
  const Scratch<int32> status(Space{}, {1, 1});
  kernels::Cholesky(Space{}, u.View(), status.View().data);
  const int32 pivot =
      kernels::ReduceAll(Space{}, ops::FirstBadPivot{}, {u.NumRows(), 1}, Diagonal(u.View()),
                         PerRow<int32>{status.View().data, 0}, Positions{});
  if (pivot < u.NumRows()) FailAtPivot(call, a, pivot);
  return u;
}

/// The inverse of the transpose of an upper triangle.
template <class Real, class Space>
Dense<Real, Space> LowerInverse(const MatrixOps<Real, Space>& u) {
  Dense<Real, Space> inverse(u.NumRows(), u.NumRows());
  inverse.AddToDiag(1);
  // A strip of columns is 0 above the diagonal, so a smaller triangle solves it.
  const int32 n = u.NumRows(), width = OnGpu(Space{}) ? Larger(n, 1) : 64;
  const Space space{};
  ShareOut(CeilDiv(n, width), [&](int32 /*worker*/, int64 strip) {
    const auto first = static_cast<int32>(strip * width);
    const auto corner = [&](const View<Real>& a, int32 cols) {
      return View<Real>{a.Row(first) + first, {n - first, Smaller(cols, n - first)}, a.stride};
    };
    kernels::SolveTriangular(space, corner(u.View(), n), /*transpose=*/true,
                             corner(inverse.View(), width));
  });
  return inverse;
}

}  // namespace

template <class Real, class Space>
void MatrixOps<Real, Space>::Cholesky(Mat* inverse) {
  CheckMayWait(Space{});
  if (inverse != nullptr) {
    DOPPIO_CHECK_SAME_SHAPE(*this, *inverse);
    CheckDisjoint(__func__, {View(), inverse->View()});
  }
  const Dense<Real, Space> u = UpperFactor(__func__, *this);
  if (inverse != nullptr) inverse->CopyFromMat(LowerInverse(u));
  CopyFromMat(u, kTrans);
  SetZeroAboveDiag();
}

template <class Real, class Space>
void MatrixOps<Real, Space>::SymInvertPosDef() {
  CheckMayWait(Space{});
  SymAddMat2(1, LowerInverse(UpperFactor(__func__, *this)), kTrans, 0);
  CopyLowerToUpper();
}

template <class Real, class Space>
void SpOps<Real, Space>::Invert() {
  CheckMayWait(Space{});
  Dense<Real, Space> full(*this);
  if (OnGpu(Space{})) {
    full.SymInvertPosDef();
  } else {
    SubMatrix<Real>(full.Data(), full.NumRows(), full.NumCols(), full.Stride()).Invert();
  }
  CopyFromMat(full, kTakeMean);
}

template <class Real, class Space>
void TpOps<Real, Space>::Cholesky(const SpOps<Real, Space>& a) {
  CheckMayWait(Space{});
  CopyFromMat(UpperFactor(__func__, Dense<Real, Space>(a)), kTrans);
}

template <class Real, class Space>
void TpOps<Real, Space>::Invert() {
  CheckMayWait(Space{});
  const Dense<double, Space> u(*this, kTrans);
  DenseVector<double, Space> diagonal(u.NumRows(), kUndefined);
  diagonal.CopyDiagFromMat(u);
  DOPPIO_CHECK(diagonal.Norm(0) == u.NumRows(), "the matrix is singular: its diagonal has a 0");
  if constexpr (std::is_same_v<Real, double>) {
    CopyFromMat(LowerInverse(u));
  } else {
    CopyFromMat(Dense<Real, Space>(LowerInverse(u)));
  }
}

#define DOPPIO_INSTANTIATE(Real, Space)                                  \
  template void MatrixOps<Real, Space>::Cholesky(Mat*);                  \
  template void MatrixOps<Real, Space>::SymInvertPosDef();               \
  template void SpOps<Real, Space>::Invert();                            \
  template void TpOps<Real, Space>::Cholesky(const SpOps<Real, Space>&); \
  template void TpOps<Real, Space>::Invert();
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
