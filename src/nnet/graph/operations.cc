#include "nnet/graph/operations.h"

#include <algorithm>

#include "kernels/blocks.h"
#include "kernels/ops/elementwise.h"
#include "kernels/training/minibatch.h"

namespace doppio::detail {
namespace {

/// to = beta to + alpha from
void AddScaled(float alpha, const CuMatrixBase<float>& from, float beta,
               const CuMatrixBase<float>& to) {
  kernels::Map(Device{}, ops::AddScaled<float>{alpha, beta}, to.View(), Prior(to.View(), beta),
               from.View());
}

}  // namespace

std::vector<CuSubMatrix<float>> Operation::Inputs() const {
  std::vector<CuSubMatrix<float>> blocks;
  blocks.reserve(reads_.size());
  for (const Operand& read : reads_) blocks.push_back(values_.Get(read));
  return blocks;
}

CuMatrix<float>& Operation::Scratch(size_t which, int32 rows, int32 cols) {
  CuMatrix<float>& scratch = scratch_.at(which);
  if (scratch.NumRows() == 0) {
    const Recording::Pause pause;
    scratch.Resize(rows, cols, kUndefined);
  }
  return scratch;
}

void Operation::AddToDeriv(const Operand& read, const CuMatrixBase<float>& deriv) const {
  AddScaled(read.scale, deriv, values_.BeginDeriv(read), values_.Deriv(read));
}

bool Gather::FillsAllColumns() const {
  int32 cols = 0;
  for (size_t i = 0; i < Reads().size(); ++i) cols += Adds(i) ? 0 : Reads()[i].cols;
  return cols == values_[Out()].cols;
}

bool Gather::IsSplice() const {
  const auto is_like_first = [&](const Operand& read) {
    const Operand& first = Reads()[0];
    return read.value == first.value && read.first_col == first.first_col &&
           read.cols == first.cols && read.scale == 1 &&
           std::ranges::count(read.rows.list, -1) == 0;
  };
  return Reads().size() >= 4 && std::ranges::all_of(Reads(), is_like_first) &&
         std::ssize(Reads()) * Reads()[0].cols == values_[Out()].cols && FillsAllColumns();
}

Operand Gather::AllRows(const Operand& read) const {
  return {read.value, RowMap::Whole(values_[read.value].rows), read.first_col, read.cols};
}

void Gather::Prepare() {
  if (IsSplice()) {
    std::vector<int32> rows;
    for (int32 r = 0; r < values_[Out()].rows; ++r) {
      for (const Operand& read : Reads()) rows.push_back(read.rows.At(r));
    }
    spliced_ = rows;
  }
  for (const Operand& read : Reads()) {
    const CuArray<int32>& list = lists_.emplace_back(read.rows.list);
    transposes_.emplace_back();
    if (read.rows.IsView() || !WantsDeriv(read)) continue;
    transposes_.back() = CuSparseMatrix<float>(list, values_[read.value].rows, kTrans);
  }
}

void Gather::Forward() {
  CuSubMatrix<float> out = values_.Get(Out());
  if (spliced_.Dim() > 0) {
    return kernels::ForEachBlock(
        Device{},
        kernels::SpliceRows{values_.Get(AllRows(Reads()[0])).View(), spliced_.Data(),
                            static_cast<int32>(Reads().size()), out.View()},
        out.View().shape);
  }
  if (!FillsAllColumns()) out.SetZero();
  for (size_t i = 0; i < Reads().size(); ++i) {
    const Operand& read = Reads()[i];
    CuSubMatrix<float> to = out.ColRange(first_cols_[i], read.cols);
    if (read.rows.IsView()) {
      AddScaled(read.scale, values_.Get(read), Adds(i) ? 1 : 0, to);
    } else if (Adds(i)) {
      to.AddRows(read.scale, values_.Get(AllRows(read)), lists_[i]);
    } else {
      to.CopyRows(values_.Get(AllRows(read)), lists_[i]);
      if (read.scale != 1) to.Scale(read.scale);
    }
  }
}

void Gather::Backward() {
  for (size_t i = 0; i < Reads().size(); ++i) {
    const Operand& read = Reads()[i];
    if (!WantsDeriv(read)) continue;
    const CuSubMatrix<float> deriv = OutDeriv().ColRange(first_cols_[i], read.cols);
    if (read.rows.IsView()) {
      AddToDeriv(read, deriv);
    } else {
      const float beta = values_.BeginDeriv(AllRows(read));
      values_.Deriv(AllRows(read)).AddSmatMat(read.scale, transposes_[i], kNoTrans, deriv, beta);
    }
  }
}

void ApplyComponent::Forward() {
  WithData([&](const Activations& data) { component_.Propagate(data); });
}

void ApplyComponent::Backward() {
  SetDeriv(Reads()[0], [&](CuMatrixBase<float>* deriv) {
    WithData([&](const Activations& data) { component_.Backprop(data, OutDeriv(), deriv); });
  });
}

void ApplyComponent::Gradient(CuMatrixBase<float>* gradient) const {
  WithData([&](const Activations& data) { component_.Gradient(data, OutDeriv(), gradient); });
}

}  // namespace doppio::detail
