/// Scoring any number of utterances of any length, in batches that bound the memory.
#pragma once

#include <functional>
#include <map>

#include "doppio/nnet/inference.h"
#include "nnet/graph/computation.h"

namespace doppio::detail {

/// Some outputs of an utterance, with one i-vector.
struct Stretch {
  int32 owner;             ///< the caller's name for the utterance
  Span rows;               ///< of the features; the first and the last stand in for those beyond
  int32 origin;            ///< the row at time 0, which may lie beyond them
  int32 outputs;           ///< at the times 0, stride, 2 stride and so on
  int32 first_output = 0;  ///< the number of the first among the utterance's
  int32 ivector = 0;       ///< its row
  Span supplied{};         ///< the times of input that the net gets; if empty, all that it needs
};

/// Where some outputs of an utterance lie in a batch's.
struct Outputs {
  int32 owner;
  int32 first;
  int32 count;
  int32 row;
};

/// Stretches that take all the input that they need go end to end on a *tape*, which is cut into
/// windows of a few sizes; outputs that straddle two stretches are dropped. The others are
/// sequences of a minibatch. Each shape is planned once. The net must outlive the runner, and not
/// change.
class NetRunner {
 public:
  /// It uses the options that say which frames are computed.
  NetRunner(const Nnet& nnet, const InferenceOptions& options);

  /// Adds the stretches that give a whole utterance's outputs as nnet3-compute does. With
  /// `ivector_period`, the utterance has the i-vectors of `ivectors`, one for each so many frames.
  void Cut(const Stretch& whole, Span ivectors, int32 ivector_period,
           std::vector<Stretch>* stretches) const;

  /// The online i-vector of the last chunk of an utterance with that many outputs.
  int32 LastIvector(int32 outputs, int32 period) const;

  using Take = std::function<void(CuMatrixBase<float>& rows, std::span<const Outputs> outputs)>;
  /// `take` gets each batch's rows, which it may change. The batches come in any order.
  void Run(const CuMatrixBase<float>& features, const CuMatrixBase<float>& ivectors,
           std::span<const Stretch> stretches, const Take& take);
  /// Cuts and runs whole utterances whose frames have their i-vectors appended, if the net takes
  /// any.
  void RunAppended(const CuMatrixBase<float>& features, std::span<const Stretch> utterances,
                   const Take& take);

 private:
  struct Job;
  /// Outputs, and the first and last times of input.
  using Shape = std::array<int64, 3>;

  void RunTape(const Job& job, std::span<const Stretch> stretches);
  void RunWindow(const Job& job, std::span<const Stretch> stretches,
                 std::span<const Outputs> outputs);
  /// Returns those that are too few for a batch.
  std::span<const Stretch> RunAlike(const Job& job, const Shape& shape,
                                    std::span<const Stretch> stretches);
  void RunMixed(const Job& job, std::span<const Stretch> stretches);
  static void RunSequences(const Job& job, Computation* computation,
                           std::span<const Stretch> stretches);
  std::shared_ptr<const Plan> PlanOf(const Shape& shape);
  ComputationOptions Options() { return {NnetMode::kScoring, &workspace_, true}; }

  Flow flow_;
  InferenceOptions options_;
  Context context_;
  int32 chunk_outputs_;
  int32 batch_outputs_;

  std::optional<Flow> tape_flow_;  ///< if the net is invariant in time
  Span reach_;                     ///< the times of the tape that the output at 0 reads

  Slots workspace_;
  std::map<int32, Computation> windows_;  ///< by their outputs
  std::map<Shape, std::shared_ptr<const Plan>> plans_;
  std::map<std::pair<Shape, size_t>, Computation> batches_;
};

}  // namespace doppio::detail
