#pragma once

#include <vector>

#include "doppio/kernels/mel/mel.h"

namespace doppio::detail {

struct MelFilter {
  int32 first_bin = 0;
  std::vector<float> weights;
};

/// What a kind of features asks of the Mel engine.
struct MelRecipe {
  kernels::MelPlan plan{};  ///< but for its stages, its counts of filters and cells, and its tables
  std::vector<double> window;
  std::vector<MelFilter> filters;
  std::vector<float> cosines;
};

/// The engine's tables, on the host.
class MelTables {
 public:
  explicit MelTables(const MelRecipe& recipe);

  /// The whole plan. place(table) says where the engine will find that vector's elements.
  template <class Place>
  kernels::MelPlan PlanWith(Place place) const {
    kernels::MelPlan plan = plan_;
    plan.window = place(window_);
    plan.twiddles = place(twiddles_);
    plan.mirrored = place(mirrored_);
    plan.filter_rests = place(filter_rests_);
    plan.taps = place(taps_);
    plan.cosines = cosines_.empty() ? nullptr : place(cosines_);
    return plan;
  }

 private:
  /// Returns whether a stage needs a second set of cells.
  bool PlanStages();
  int32 CellOfBin(int32 bin) const;
  /// From that term on. Those beyond its end have no weight.
  kernels::MelTaps TapsOf(const MelFilter& filter, int32 first) const;

  kernels::MelPlan plan_;
  std::vector<kernels::Cell<float>> window_;
  std::vector<kernels::Cell<float>> twiddles_;
  std::vector<kernels::MirroredBins> mirrored_;
  std::vector<int32> filter_rests_;
  std::vector<kernels::MelTaps> taps_;
  std::vector<float> cosines_;
};

}  // namespace doppio::detail
