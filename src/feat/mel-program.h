/// The link between a FeatureExtractor and the Mel engine: framing, transfers and launches.
#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "doppio/feat/extractor.h"
#include "feat/mel-tables.h"
#include "runtime/memory/bulk-copier.h"

namespace doppio::detail {

/// Runs one kind of features on the Mel engine. Its tables go to the GPU at their first use there.
class MelProgram : public std::enable_shared_from_this<MelProgram> {
 public:
  /// Sets the length, size, start and both counts of frames for a signal of so many samples.
  using Framing = std::function<kernels::MelClip(int32)>;

  MelProgram(const MelRecipe& recipe, Framing framing);

  const kernels::MelPlan& Plan() const { return tables_.plan; }
  kernels::MelClip Frame(int32 num_samples) const { return framing_(num_samples); }

  /// Computes the features of a group. The caller has set each clip's framing and output, and this
  /// takes the samples from its signal.
  void Run(Host space, const Signal* signals, kernels::MelGroup group) const;
  void Run(Device space, const Signal* signals, kernels::MelGroup group) const;
  /// The outputs must have no gaps.
  void Run(ThroughDevice route, const Signal* signals, kernels::MelGroup group) const;

 private:
  void Bind(const Signal* signals, kernels::MelGroup* group) const;
  /// Copies the samples that the work cannot read where they are, and returns their new home.
  Buffer Fetch(bool to_device, Device space, const Signal* signals, kernels::MelGroup* group) const;
  /// The caller must hold copier_mutex_.
  BulkCopier& Copier() const { return copier_ ? *copier_ : copier_.emplace(); }
  kernels::MelPlan GpuPlan(Device space) const;

  MelTables tables_;
  Framing framing_;

  mutable std::once_flag uploaded_;
  mutable Buffer gpu_tables_;
  mutable std::mutex copier_mutex_;
  mutable std::optional<BulkCopier> copier_;
};

}  // namespace doppio::detail
