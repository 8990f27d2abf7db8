#include "doppio/nnet/splice-component.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "doppio/base/check.h"
#include "doppio/nnet/config-line.h"

namespace doppio::detail {
namespace {

std::vector<int32> TakeContext(ConfigLine* config) {
  if (config->Has("context")) return config->TakeInts("context");
  const int32 left = CheckedInt("left-context", config->TakeInt("left-context"), 0, kMaxContext);
  const int32 right = CheckedInt("right-context", config->TakeInt("right-context"), 0, kMaxContext);
  std::vector<int32> context(left + 1 + right);
  std::iota(context.begin(), context.end(), -left);
  return context;
}

/// The input row of each output row, for the k-th offset.
CuSubArray<int32> RowsAtOffset(const Activations& data, int32 k) {
  return {data.rows.by_offset, k * data.out.NumRows(), data.out.NumRows()};
}

}  // namespace

SpliceComponent::SpliceComponent(ConfigLine* config)
    : input_dim_(config->TakeInt("input-dim")),
      context_(TakeContext(config)),
      const_dim_(config->TakeInt("const-component-dim", 0)) {
  Complete();
}

SpliceComponent::SpliceComponent(std::istream& in, bool binary)
    : input_dim_(ReadField<int32>(in, binary, "<InputDim>")),
      context_(ReadField<std::vector<int32>>(in, binary, "<Context>")),
      const_dim_(ReadField<int32>(in, binary, "<ConstComponentDim>")) {
  Complete();
}

void SpliceComponent::Complete() {
  CheckedInt("input-dim", input_dim_);
  CheckedInt("const-component-dim", const_dim_, 0, input_dim_ - 1);
  if (context_.empty() || std::adjacent_find(context_.begin(), context_.end(),
                                             std::greater_equal()) != context_.end()) {
    Fail("the context must be a list of offsets that rise");
  }
  CheckedInt("the first offset", context_.front(), -kMaxContext, 0);
  CheckedInt("the last offset", context_.back(), 0, kMaxContext);
  output_dim_ =
      CheckedInt("the output dimension", SplicedDim() * std::ssize(context_) + const_dim_);
}

void SpliceComponent::WriteFields(std::ostream& out, bool binary) const {
  WriteField(out, binary, "<InputDim>", input_dim_);
  WriteField(out, binary, "<Context>", context_);
  WriteField(out, binary, "<ConstComponentDim>", const_dim_);
}

void SpliceComponent::Propagate(const Activations& data) const {
  // One gather does all offsets: without padding, its rows are the output's pieces in order.
  CuMatrix<float> pieces(data.rows.by_row.Dim(), SplicedDim(), kUndefined, kStrideEqualNumCols);
  pieces.CopyRows(data.in.ColRange(0, SplicedDim()), data.rows.by_row);
  const int32 width = output_dim_ - const_dim_;
  data.out.ColRange(0, width).CopyFromMat(
      CuSubMatrix<float>(pieces.Data(), data.out.NumRows(), width, width));
  if (const_dim_ == 0) return;
  data.out.ColRange(width, const_dim_)
      .CopyRows(data.in.ColRange(SplicedDim(), const_dim_), RowsAtOffset(data, 0));
}

void SpliceComponent::Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                               CuMatrixBase<float>* in_deriv) const {
  in_deriv->SetZero();
  CuSubMatrix<float> spliced = in_deriv->ColRange(0, SplicedDim());
  // An offset at a time, since only then are the targets distinct.
  for (int32 k = 0; k < std::ssize(context_); ++k) {
    out_deriv.ColRange(k * SplicedDim(), SplicedDim())
        .AddToRows(1, RowsAtOffset(data, k), &spliced);
  }
  if (const_dim_ == 0) return;
  CuSubMatrix<float> constant = in_deriv->ColRange(SplicedDim(), const_dim_);
  out_deriv.ColRange(output_dim_ - const_dim_, const_dim_)
      .AddToRows(1, RowsAtOffset(data, 0), &constant);
}

}  // namespace doppio::detail
