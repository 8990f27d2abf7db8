#include "nnet/graph/padding.h"

#include <algorithm>

#include "kernels/blocks.h"

namespace doppio::detail {

kernels::LiveRows Padding::Add(const std::vector<RowLabel>& rows) {
  const int32 last = std::ranges::max(rows, {}, &RowLabel::time).time;
  std::vector<Int32Pair> keys;
  keys.reserve(rows.size());
  for (const RowLabel& row : rows) keys.push_back({row.sequence, last - row.time});
  const auto count = static_cast<int32>(rows.size());
  float* marks = marks_.emplace_back(count + 1).Data();
  matrices_.push_back(
      {reinterpret_cast<const int32*>(keys_.emplace_back(keys).Data()), count, marks});
  return {marks, marks + count};
}

void Padding::Prepare() {
  on_device_ = matrices_;
  mark_.matrices = on_device_.Data();
}

void Padding::Mark() const {
  if (matrices_.empty()) return;
  kernels::ForEachBlock(Device{}, mark_, {on_device_.Dim(), matrices_[0].rows});
}

}  // namespace doppio::detail
