/// What Kaldi's decode.sh reads from a model's folder, beside final.mdl.
#pragma once

#include "doppio/nnet/training-options.h"
#include "nnet/data/data-set.h"
#include "nnet/train/experiment-dir.h"

namespace doppio::detail {

/// Gives a model that has HMMs the tree that lies beside them, and the options of apply-cmvn and
/// the subsampling that its training had. It leaves out those that the user has put in `dir`.
void AddDecodingFiles(const TrainingOptions& options, const DataSet& data, const ExperimentDir& dir,
                      Classifier* model);

}  // namespace doppio::detail
