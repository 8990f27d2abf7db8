#include "nnet/graph/values.h"

#include <algorithm>

#include "nnet/components/affine-map.h"
#include "nnet/components/checks.h"

namespace doppio::detail {
namespace {

CuSubMatrix<float> PartOf(const CuMatrixBase<float>& whole, const Operand& operand) {
  const RowMap& rows = operand.rows;
  return {whole.RowData(rows.first) + operand.first_col, rows.count, operand.cols,
          CheckedInt("a view's stride", int64{whole.Stride()} * rows.step, 1, INT32_MAX)};
}

}  // namespace

RowMap RowMap::Of(std::vector<int32> rows) {
  RowMap view{
      static_cast<int32>(rows.size()), rows[0], rows.size() > 1 ? rows[1] - rows[0] : 1, {}};
  bool fits = view.first >= 0 && view.step > 0;
  for (int32 r = 1; fits && r < view.count; ++r) fits = rows[r] - rows[r - 1] == view.step;
  if (!fits) view.list = std::move(rows);
  return view;
}

Operand Values::Add(int32 rows, int32 cols) {
  values_.push_back({rows, cols});
  return Whole(Count() - 1);
}

Operand Values::Whole(int32 value) const {
  return {value, RowMap::Whole(values_[value].rows), 0, values_[value].cols};
}

bool Values::IsWhole(const Operand& operand) const {
  const Value& value = values_[operand.value];
  return operand.rows.IsView() && operand.rows.count == value.rows && operand.cols == value.cols &&
         operand.scale == 1;
}

int32 Values::Value::StoredCols() const { return is_extended ? ExtendedDim(cols) : cols; }

int32 Values::StrideFor(int32 cols) {
  return static_cast<int32>(RoundUp(cols, cols < 256 ? 4 : 16));
}

int32 Values::TakeSlot(int32 rows, int32 cols) {
  const int64 size = int64{rows} * StrideFor(cols);
  const auto spare_in = [&](int32 slot) {
    return int64{(*workspace_)[slot].NumRows()} * (*workspace_)[slot].NumCols() - size;
  };
  // The least slot that is large enough, or else the largest.
  const auto waste = [&](int32 slot) {
    const int64 spare = spare_in(slot);
    return std::pair(spare < 0, std::abs(spare));
  };
  int32 slot = slots_;
  if (const auto best = std::ranges::min_element(free_slots_, {}, waste);
      best != free_slots_.end()) {
    slot = *best;
    free_slots_.erase(best);
  } else {
    ++slots_;
    if (slots_ > std::ssize(*workspace_)) workspace_->emplace_back();
  }
  if (spare_in(slot) < 0) {
    (*workspace_)[slot].Resize(rows, StrideFor(cols), kUndefined, kStrideEqualNumCols);
  }
  return slot;
}

CuSubMatrix<float> Values::InSlot(int32 slot, int32 rows, int32 cols) const {
  return {workspace_->at(slot).Data(), rows, cols, StrideFor(cols)};
}

void Values::Place(int32 number) {
  Value& value = values_[number];
  value.slot = TakeSlot(value.rows, value.StoredCols());
  if (value.has_deriv) value.deriv_slot = TakeSlot(value.rows, value.cols);
  if (value.is_extended && extension_.Dim() == 0) {
    extension_.Resize(4);
    extension_.Range(0, 1).Set(1);
  }
}

CuSubMatrix<float> Values::Extended(int32 number) const {
  const Value& value = values_[number];
  return InSlot(value.slot, value.rows, value.StoredCols());
}

CuSubMatrix<float> Values::WholeDeriv(int32 number) const {
  const Value& value = values_[number];
  return InSlot(value.deriv_slot, value.rows, value.cols);
}

void Values::Extend(int32 number) const {
  const Value& value = values_[number];
  if (!value.is_extended) return;
  const int32 more = ExtendedDim(value.cols) - value.cols;
  Extended(number).ColRange(value.cols, more).CopyRowsFromVec(extension_.Range(0, more));
}

CuSubMatrix<float> Values::Get(const Operand& operand) const {
  return PartOf(Extended(operand.value), operand);
}

CuSubMatrix<float> Values::Deriv(const Operand& operand) const {
  return PartOf(WholeDeriv(operand.value), operand);
}

void Values::ForgetDerivs() {
  for (Value& value : values_) value.deriv_is_begun = false;
}

float Values::BeginDeriv(const Operand& operand) {
  Value& value = values_[operand.value];
  if (std::exchange(value.deriv_is_begun, true)) return 1;
  const RowMap& rows = operand.rows;
  CuSubMatrix<float> deriv = WholeDeriv(operand.value);
  if (rows.step != 1 || operand.cols != value.cols) {
    deriv.SetZero();
    return 1;
  }
  const int32 end = rows.first + rows.count;
  if (rows.first > 0) deriv.RowRange(0, rows.first).SetZero();
  if (end < value.rows) deriv.RowRange(end, value.rows - end).SetZero();
  return 0;
}

}  // namespace doppio::detail
