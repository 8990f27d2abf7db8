#include "feat/mel-tables.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

namespace doppio::detail {
namespace {

using kernels::Cell;
using kernels::FftStage;
using kernels::MelPlan;
using kernels::MelTaps;

/// exp(-2 pi i cycles)
Cell<float> Root(double cycles) {
  const double angle = 2 * std::numbers::pi * cycles;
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

/// Returns the twiddles. A stage of plain sums doubles the cells.
std::vector<Cell<float>> PlanStages(MelPlan* plan) {
  std::vector<Cell<float>> twiddles;
  plan->cells = plan->bins;
  for (int32 size = plan->bins; size > 1;) {
    const int32 radix = RadixFor(size);
    const int32 span = size / radix;
    plan->stages[plan->num_stages++] = {radix, span, static_cast<int32>(twiddles.size())};
    for (int32 m = 0; m < span; ++m) {
      for (int32 k = 0; k < radix; ++k) twiddles.push_back(Root(1.0 * m * k / size));
    }
    if (std::ranges::count(FftStage::kRadices, radix) == 0) {
      for (int32 k = 0; k < radix; ++k) twiddles.push_back(Root(1.0 * k / radix));
      plan->cells = 2 * plan->bins;
    }
    size = span;
  }
  return twiddles;
}

int32 CellOfBin(const MelPlan& plan, int32 bin) {
  int32 cell = 0;
  for (int32 s = 0; s < plan.num_stages; ++s) {
    cell += bin % plan.stages[s].radix * plan.stages[s].span;
    bin /= plan.stages[s].radix;
  }
  return cell;
}

std::vector<Cell<float>> WindowCells(const MelPlan& plan, const std::vector<double>& window) {
  std::vector<Cell<float>> cells(2 * plan.bins);
  for (size_t j = 0; j < window.size(); ++j) {
    (j % 2 == 0 ? cells[j / 2].re : cells[j / 2].im) = static_cast<float>(window[j] / 2);
  }
  const FftStage first = plan.stages[0];
  for (int32 n = 0; n < plan.bins; ++n) {
    cells[plan.bins + n] = cells[n / first.radix + n % first.radix * first.span];
  }
  return cells;
}

std::vector<kernels::MirroredBins> MirrorBins(const MelPlan& plan) {
  std::vector<kernels::MirroredBins> pairs(plan.bins / 2 + 1);
  for (int32 k = 0; k < std::ssize(pairs); ++k) {
    pairs[k] = {CellOfBin(plan, k), CellOfBin(plan, (plan.bins - k) % plan.bins),
                Root(0.25 + 0.5 * k / plan.bins)};
  }
  return pairs;
}

/// A filter's taps from that term on. Those beyond the filter's end have no weight.
MelTaps TapsOf(const MelPlan& plan, const MelFilter& filter, int32 first) {
  const auto last = static_cast<int32>(filter.weights.size()) - 1;
  MelTaps taps{};
  for (int32 i = 0; i < MelTaps::kCount; ++i) {
    taps.cells[i] = CellOfBin(plan, filter.first_bin + std::min(first + i, last));
    taps.weights[i] = first + i <= last ? filter.weights[first + i] : 0;
  }
  return taps;
}

}  // namespace

MelTables::MelTables(const MelRecipe& recipe) : plan(recipe.plan) {
  std::string bytes;
  const auto add = [&]<class T>(const std::vector<T>& values) {
    const kernels::Table<T> table{static_cast<int32>(bytes.size())};
    bytes.append(reinterpret_cast<const char*>(values.data()), sizeof(T) * values.size());
    bytes.resize(RoundUp(std::ssize(bytes), 16));
    return table;
  };
  plan.twiddles = add(PlanStages(&plan));
  plan.window = add(WindowCells(plan, recipe.window));
  plan.mirrored = add(MirrorBins(plan));

  plan.filters = static_cast<int32>(recipe.filters.size());
  std::vector<MelTaps> taps(plan.filters);
  std::vector<int32> rests{plan.filters};
  for (int32 f = 0; f < plan.filters; ++f) {
    const MelFilter& filter = recipe.filters[f];
    taps[f] = TapsOf(plan, filter, 0);
    for (int32 i = MelTaps::kCount; i < std::ssize(filter.weights); i += MelTaps::kCount) {
      taps.push_back(TapsOf(plan, filter, i));
    }
    rests.push_back(static_cast<int32>(taps.size()));
  }
  plan.taps = add(taps);
  plan.filter_rests = add(rests);
  plan.cepstra = !recipe.cosines.empty();
  plan.cosines = add(recipe.cosines);
  plan.cells =
      std::max(plan.cells, plan.filters + 1) + (plan.conditioned ? 2 * MelPlan::kStretches : 0);

  memory = Buffer(bytes.size(), MemoryKind::kHost);
  std::memcpy(memory.As<void>(), bytes.data(), bytes.size());
  plan.tables = memory.As<char>();
  plan.table_bytes = static_cast<int32>(bytes.size());
}

}  // namespace doppio::detail
