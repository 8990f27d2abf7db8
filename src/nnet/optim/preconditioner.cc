#include "nnet/optim/preconditioner.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"

namespace doppio::detail {
namespace {

/// Y = X (mu I + X'X / (N - 1))^-1, through the smaller of its two forms.
CuMatrix<float> Whitened(const CuMatrixBase<float>& x, float mu) {
  const int32 n = x.NumRows();
  const bool wide = n < x.NumCols();
  const int32 side = std::min(n, x.NumCols());
  CuMatrix<float> inverse(side, side);
  inverse.SymAddMat2(1 / static_cast<float>(n - 1), x, wide ? kNoTrans : kTrans, 0);
  inverse.AddToDiag(mu);
  inverse.SymInvertPosDef();
  CuMatrix<float> y(n, x.NumCols(), kUndefined);
  y.AddMatMat(1, wide ? inverse : x, kNoTrans, wide ? x : inverse, kNoTrans, 0);
  return y;
}

}  // namespace

MinibatchPreconditioner::MinibatchPreconditioner(float alpha) : alpha_(alpha) {
  if (!(alpha > 0)) Fail("alpha is {} but must be positive to train", alpha);
}

void MinibatchPreconditioner::Apply(int64 /*call*/, CuMatrixBase<float>* x,
                                    const CuMatrixBase<float>& squares) {
  const int32 n = x->NumRows();
  squares.Row(0).AddDiagMat2(1, *x, kNoTrans, 0);
  const float sum = squares.Row(0).Sum();
  if (!std::isfinite(sum)) Fail<DivergenceError>("the data of a preconditioner are not finite");
  if (sum > 0 && n > 1) {
    const double mu = alpha_ * std::max<double>(sum, 1e-20) / n / x->NumCols();
    const CuMatrix<float> y = Whitened(*x, static_cast<float>(mu));
    // Row n takes itself out of the covariance by the factor 1 / (1 - X_n . Y_n / (N - 1)).
    CuVector<float> divisors(n, kUndefined);
    divisors.AddDiagMatMat(-1 / static_cast<float>(n - 1), *x, kNoTrans, y, kTrans, 0);
    divisors.Add(1);
    x->CopyFromMat(y);
    x->DivRowsVec(divisors);
  }
  squares.Row(1).AddDiagMat2(1, *x, kNoTrans, 0);
}

}  // namespace doppio::detail
