/// The forward and backward passes of a net for a minibatch of one shape, and the memory for them.
#pragma once

#include <functional>
#include <span>

#include "nnet/graph/operations.h"
#include "nnet/graph/padding.h"
#include "nnet/graph/plan.h"

namespace doppio::detail {

struct ComputationOptions {
  NnetMode mode = NnetMode::kScoring;
  /// Memory to share with other computations, which must outlive this one. The output then lasts
  /// until the next of them runs. Making one may move that memory, and so spoil recordings.
  Slots* workspace = nullptr;
  /// Whether each sequence's outputs are to be adjacent rows, however the other matrices lie.
  bool outputs_by_sequence = false;
  /// Without the fusions every vertex has its matrix, and in training its derivative.
  bool fuses = true;
  /// For sequences that take turns: on the device, how many of its outputs each needs in the
  /// present minibatch. The derivative at the others must be 0. Null stands for all.
  const int32* lengths = nullptr;
};

/// If all sequences have the same plan, they take turns in each matrix: the rows go time by time,
/// so that an offset in time is a view. Otherwise, and in a net that pools, they lie end to end.
/// The net's components must outlive this object.
class Computation {
 public:
  Computation(const Flow& flow, std::span<const Plan* const> sequences,
              const ComputationOptions& options);

  bool SequencesTakeTurns() const { return takes_turns_; }
  /// What each row of the input, or of the i-vectors, is for.
  const std::vector<RowLabel>& InputLabels(int32 vertex) const { return input_labels_.at(vertex); }

  /// The caller fills those of Flow::kInput and Flow::kIvector, if they have rows.
  CuSubMatrix<float> Value(int32 vertex) const { return values_.Get(places_[vertex].value()); }
  CuSubMatrix<float> Deriv(int32 vertex) const { return values_.Deriv(places_[vertex].value()); }
  CuSubMatrix<float> Output() const { return Value(static_cast<int32>(places_.size()) - 1); }

  using Visit = std::function<void(Operation& learner)>;
  /// It calls `before` when the input of a learner is ready.
  void Forward(const Visit& before = {});

  /// Starts a backward pass, and returns the derivative at the output for the caller to write.
  CuSubMatrix<float> BeginBackward();
  /// It calls `after` when it has no more need of a learner's weights, or of the derivative at its
  /// output.
  void Backward(const Visit& after = {});

 private:
  class Builder;

  void PlaceValues(const ComputationOptions& options);

  bool takes_turns_;
  Values values_;
  bool reuses_memory_ = false;
  std::optional<Padding> padding_;
  Operations operations_;
  std::vector<std::optional<Operand>> places_;  ///< of each vertex that has rows; all are views
  std::array<std::vector<RowLabel>, 2> input_labels_;
};

}  // namespace doppio::detail
