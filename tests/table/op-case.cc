#include "table/op-case.h"

#include <algorithm>

#include "doppio/base/random.h"

namespace doppio::test {
namespace {

/// Numbers below `bound`; with `gaps`, one in eight is -1.
std::vector<int32> Draw(int32 count, int32 bound, bool gaps, uint64 id) {
  std::vector<int32> values(count);
  for (int32 i = 0; i < count; ++i) {
    const detail::RandomBits bits = detail::RandomStream{1, id}.At(i);
    values[i] = gaps && bits.high % 8 == 0 ? -1 : static_cast<int32>(bits.low % bound);
  }
  return values;
}

}  // namespace

Shape ShapeOf(Role role, const Size& size) {
  const auto [rows, cols, inner, group] = size;
  if (role == kScalar) return {1, 1};
  if (rows == 0) return {};
  const std::map<Role, Shape> shapes = {{kAbsent, {}},
                                        {kMatrix, {rows, cols}},
                                        {kFlipped, {cols, rows}},
                                        {kNarrow, {rows, cols / group}},
                                        {kWithLog, {rows, cols + 1}},
                                        {kLeft, {rows, inner}},
                                        {kLeftFlipped, {inner, rows}},
                                        {kRight, {inner, cols}},
                                        {kRightFlipped, {cols, inner}},
                                        {kPerRow, {1, rows}},
                                        {kIds, {1, rows}},
                                        {kPerCol, {1, cols}},
                                        {kDiagonal, {1, std::min(rows, cols)}},
                                        {kFlat, {1, rows * cols}}};
  return shapes.at(role);
}

HostLists MakeLists(const Size& size, bool gaps) {
  HostLists lists;
  lists.targets = detail::RandomPermutation(size.rows, {1, 0});
  lists.rows = gaps ? Draw(size.rows, size.rows, true, 1) : lists.targets;
  lists.cols =
      gaps ? Draw(size.cols, size.cols, true, 2) : detail::RandomPermutation(size.cols, {1, 2});
  for (int32 r = 2; gaps && r < size.rows; r += 5) lists.targets[r] = -1;
  lists.col_of_row = Draw(size.rows, size.cols, false, 3);
  lists.row_of_col = Draw(size.cols, size.rows, false, 4);
  lists.marks = Draw(size.rows, size.cols, gaps, 5);
  for (int32 c = 0; c < size.cols; ++c) lists.ranges.push_back({c, std::min(c + c % 4, size.cols)});
  return lists;
}

Size OpCase::SizeFor(Shape shape, int32 inner) const {
  if (traits.square) shape.rows = shape.cols = inner = std::min(shape.rows, shape.cols);
  return {shape.rows, static_cast<int32>(detail::RoundUp(shape.cols, traits.group)), inner,
          traits.group};
}

Inputs MakeInputs(const OpCase& op, const Size& size, const std::array<Input, 4>& operands,
                  double beta, const HostLists& lists) {
  Inputs inputs{operands[0], operands[1], operands[2], operands[3], size.rows,
                size.cols,   size.inner,  size.group,  kAlpha,      beta,
                op.traits.p, lists,       {}};
  if (op.effect == kBlends && beta == 0) {
    static std::vector<double> zeros;
    zeros.resize(std::max<size_t>(zeros.size(), inputs.S.view.shape.cols));
    inputs.S.view = {zeros.data(), inputs.S.view.shape, 0};
  }
  return inputs;
}

}  // namespace doppio::test
