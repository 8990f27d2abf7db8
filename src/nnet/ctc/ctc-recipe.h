/// What a run with CTC chooses for itself: its TDNN-F and its schedule, by the amount of speech.
#pragma once

#include "doppio/nnet/nnet.h"
#include "doppio/nnet/training-options.h"
#include "nnet/data/data-set.h"

namespace doppio::detail {

struct TdnnfShape {
  int32 inputs;
  int32 outputs;
  int32 width;
  int32 bottleneck;
  std::vector<int32> offsets;  ///< for each layer, the frames that it looks to either side
  float dropout;
  bool is_constrained;  ///< whether the bottlenecks are kept semi-orthogonal
};

/// Its first layer reads three adjacent frames. Weights are drawn with SetRandn.
Nnet MakeTdnnf(const TdnnfShape& shape);

/// Fills in each option that is left to the data.
void SettleCtcOptions(const DataSummary& data, int32 ranks, TrainingOptions* options);

/// The shape that settled options ask for.
TdnnfShape TdnnfShapeOf(const TrainingOptions& options, int32 inputs, int32 outputs);

/// Sets the L2 regularisation of a TDNN-F, so that a whole run shrinks its weights by a set factor,
/// however many steps it has. Under batch-norm that keeps the steps large beside the weights.
void SetDecay(const TrainingOptions& options, int64 utterances, Nnet* nnet);

/// Gives the net that many outputs, of which the first `kept` stay as they are.
void ResizeOutputs(int32 outputs, int32 kept, Nnet* nnet);

}  // namespace doppio::detail
