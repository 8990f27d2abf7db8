#pragma once

#include "doppio/nnet/data-set.h"
#include "doppio/nnet/training-options.h"

namespace doppio::detail {

/// What the options and the lists say of the model, before any frame is read. It has no net if that
/// is to be made, and no labels if only the targets can tell them.
Classifier GivenModel(const TrainingOptions& options, const DataLists& train);

/// "0", "1" and so on.
std::vector<std::string> NumberedLabels(int64 count);

}  // namespace doppio::detail
