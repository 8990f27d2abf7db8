/// What a run chooses for itself: the net of Kaldi's p-norm recipe, its chunks and its samples.
#pragma once

#include "doppio/nnet/cluster.h"
#include "doppio/nnet/training-options.h"
#include "nnet/data/chunk-shape.h"
#include "nnet/data/data-set.h"

namespace doppio::detail {

/// Makes the net that a run starts with: with one hidden layer if it is to grow, or else with all.
/// Weights are drawn with SetRandn.
Nnet FirstNet(const TrainingOptions& options, const DataSet& data, int32 classes,
              const Cluster& cluster);

/// Puts a hidden layer below the output layer of such a net, and draws that one anew.
void AddHiddenLayer(const TrainingOptions& options, Nnet* nnet);

/// Gives each layer that feeds a p-norm and a normalisation parameters of standard deviation 1.
void RescaleLayers(Nnet* nnet);

/// The chunks that the options ask for, or those that suit the data and the net, which may be yet
/// to be made.
ChunkShape ChooseChunks(const TrainingOptions& options, const Nnet& nnet, const DataSet& data);

/// Picks pieces from all over the corpus, with about that many frames in all, and sorts them.
std::vector<int32> SamplePieces(const FramesOnDisk& on_disk, int64 frames, uint64 seed);

}  // namespace doppio::detail
