#include "nnet/optim/semi-orthogonal.h"

#include "kernels/blocks.h"
#include "kernels/training/updates.h"
#include "nnet/components/nnet3/affine.h"

namespace doppio::detail {

bool IsConstrained(const Component& component) {
  const auto* layer = dynamic_cast<const nnet3::Affine*>(&component);
  return layer != nullptr && layer->OrthonormalConstraint() != 0;
}

void Constrain(const Component& component) {
  if (!IsConstrained(component)) return;
  const auto* layer = static_cast<const nnet3::Affine*>(&component);
  CuSubMatrix<float> w = layer->Weights();
  const bool is_tall = w.NumRows() >= w.NumCols();  // M is then its transpose.
  const int32 side = std::min(w.NumRows(), w.NumCols());
  CuMatrix<float> p(side, side, kUndefined), change(w.NumRows(), w.NumCols(), kUndefined);
  p.AddMatMat(1, w, is_tall ? kTrans : kNoTrans, w, is_tall ? kNoTrans : kTrans, 0);
  kernels::ForEachBlock(
      Device{}, kernels::SemiOrthogonalStep{layer->OrthonormalConstraint(), p.View()}, {1, 1});
  is_tall ? change.AddMatMat(1, w, kNoTrans, p, kNoTrans, 0)
          : change.AddMatMat(1, p, kNoTrans, w, kNoTrans, 0);
  w.AddMat(1, change);
}

}  // namespace doppio::detail
