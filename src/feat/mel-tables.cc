#include "doppio/feat/mel-tables.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace doppio::detail {
namespace {

using kernels::Cell;
using kernels::FftStage;
using kernels::MelTaps;

/// exp(-2 pi i turns)
Cell<float> Root(double turns) {
  const double angle = 2 * std::numbers::pi * turns;
  return {static_cast<float>(std::cos(angle)), static_cast<float>(-std::sin(angle))};
}

/// The largest factor that has code of its own, or else the least.
int32 RadixFor(int32 size) {
  for (const int32 radix : FftStage::kRadices) {
    if (size % radix == 0) return radix;
  }
  int32 radix = 7;
  while (size % radix != 0) radix += 2;
  return radix;
}

}  // namespace

MelTables::MelTables(const MelRecipe& recipe)
    : plan_(recipe.plan), window_(2 * recipe.plan.bins), cosines_(recipe.cosines) {
  const int32 bins = plan_.bins;
  for (size_t j = 0; j < recipe.window.size(); ++j) {
    (j % 2 == 0 ? window_[j / 2].re : window_[j / 2].im) = static_cast<float>(recipe.window[j] / 2);
  }
  const int32 fft_cells = PlanStages() ? 2 * bins : bins;
  for (int32 k = 0; k <= bins / 2; ++k) {
    mirrored_.push_back({CellOfBin(k), CellOfBin((bins - k) % bins), Root(0.25 + 0.5 * k / bins)});
  }
  const FftStage first = plan_.stages[0];
  for (int32 n = 0; n < bins; ++n)
    window_[bins + n] = window_[n / first.radix + n % first.radix * first.span];
  for (const MelFilter& filter : recipe.filters) taps_.push_back(TapsOf(filter, 0));
  filter_rests_.push_back(static_cast<int32>(taps_.size()));
  for (const MelFilter& filter : recipe.filters) {
    for (int32 i = MelTaps::kCount; i < std::ssize(filter.weights); i += MelTaps::kCount) {
      taps_.push_back(TapsOf(filter, i));
    }
    filter_rests_.push_back(static_cast<int32>(taps_.size()));
  }
  plan_.filters = static_cast<int32>(recipe.filters.size());
  plan_.cells = std::max(fft_cells, plan_.filters + 1) + 2 * kernels::MelPlan::kStretches;
}

bool MelTables::PlanStages() {
  bool some_plain = false;
  for (int32 size = plan_.bins; size > 1;) {
    const int32 radix = RadixFor(size);
    const int32 span = size / radix;
    plan_.stages[plan_.num_stages++] = {radix, span, static_cast<int32>(twiddles_.size())};
    for (int32 m = 0; m < span; ++m) {
      for (int32 k = 0; k < radix; ++k) twiddles_.push_back(Root(1.0 * m * k / size));
    }
    if (std::ranges::count(FftStage::kRadices, radix) == 0) {
      for (int32 k = 0; k < radix; ++k) twiddles_.push_back(Root(1.0 * k / radix));
      some_plain = true;
    }
    size = span;
  }
  return some_plain;
}

int32 MelTables::CellOfBin(int32 bin) const {
  int32 cell = 0;
  for (int32 s = 0; s < plan_.num_stages; ++s) {
    cell += bin % plan_.stages[s].radix * plan_.stages[s].span;
    bin /= plan_.stages[s].radix;
  }
  return cell;
}

MelTaps MelTables::TapsOf(const MelFilter& filter, int32 first) const {
  const auto last = static_cast<int32>(filter.weights.size()) - 1;
  MelTaps taps{};
  for (int32 i = 0; i < MelTaps::kCount; ++i) {
    taps.cells[i] = CellOfBin(filter.first_bin + std::min(first + i, last));
    taps.weights[i] = first + i <= last ? filter.weights[first + i] : 0;
  }
  return taps;
}

}  // namespace doppio::detail
