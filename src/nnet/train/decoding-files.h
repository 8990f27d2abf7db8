/// What Kaldi's decode.sh reads from a model's folder, beside final.mdl.
#pragma once

#include "doppio/nnet/classifier.h"
#include "doppio/nnet/training-options.h"

namespace doppio::detail {

/// Gives a model that has HMMs the tree that lies beside them, and the options of apply-cmvn and
/// the subsampling that its training had. Warns if there is no tree, and if `speaks`.
void AddDecodingFiles(const TrainingOptions& options, bool speaks, Classifier* model);

}  // namespace doppio::detail
