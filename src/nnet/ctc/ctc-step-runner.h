/// The steps of training with CTC: a TrainingStep for each bucket, all in one workspace.
#pragma once

#include <iosfwd>
#include <memory>
#include <span>

#include "doppio/nnet/nnet.h"
#include "doppio/nnet/training-options.h"
#include "kernels/training/ctc.h"
#include "nnet/ctc/batcher.h"
#include "nnet/train/training-step.h"

namespace doppio::detail {

struct ClipToTrain {
  kernels::Clip clip;
  int32 outputs;
  std::span<const int32> tokens;
};

/// A step is one upload and the replay of a graph, so the host runs ahead of the device. The net
/// must keep its components while this lives.
class CtcStepRunner {
 public:
  /// No sequence may have more than `most_tokens`. Of the options it uses those of the optimiser,
  /// and the subsampling factor.
  CtcStepRunner(const Nnet& nnet, const std::vector<Bucket>& buckets, int32 most_tokens,
                const MatrixBase<double>& cmvn_stats, const TrainingOptions& options);
  CtcStepRunner(const CtcStepRunner&) = delete;
  CtcStepRunner& operator=(const CtcStepRunner&) = delete;
  ~CtcStepRunner();

  /// Queues a step at the components' present learning rates.
  void Train(int32 bucket, std::span<const ClipToTrain> clips);
  /// Waits, and returns the sums over the steps since the last call; each output has the weight 1.
  /// Throws DivergenceError if they are not finite.
  Objective TakeTotals();

  /// Zeroes the net's statistics. Measure then adds those of a minibatch, and Train may not follow.
  void BeginMeasuring();
  void Measure(int32 bucket, std::span<const ClipToTrain> clips);

  /// The optimiser's state, in binary.
  void Write(std::ostream& out) const;
  void Read(std::istream& in);

 private:
  class Shaped;

  Flow flow_;
  int32 stride_;
  Context context_;
  CuMatrix<float> normalization_;
  Slots workspace_;
  Buffer cells_;  ///< for the trellises of any bucket
  CuVector<double> loss_sums_;
  double outputs_ = 0;
  std::unique_ptr<Optimizer> optimizer_;
  int64 steps_ = 0;
  std::vector<std::unique_ptr<Shaped>> shaped_;
};

}  // namespace doppio::detail
