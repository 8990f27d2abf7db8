/// The data and the first model of a run, read in two stages so that mistakes show early.
#pragma once

#include "doppio/nnet/training-options.h"
#include "nnet/data/data-set.h"

namespace doppio::detail {

/// What the options say, checked as far as it can be before any frame is read.
struct ListedInputs {
  explicit ListedInputs(const TrainingOptions& options);

  /// Sets how the features of audio are normalised.
  void SetCmvn(Cmvn cmvn);

  DataLists train;
  std::optional<DataLists> valid;
  /// It has no net if that is to be made, and no labels if only the targets can tell them.
  Classifier model;
};

/// The inputs once their frames have been read, which also settles the labels.
struct TrainingInputs {
  TrainingInputs(ListedInputs listed, const ReadOptions& read);

  Classifier model;
  DataSet train;
  std::optional<DataSet> valid;  ///< beside the first shard only
};

/// "0", "1" and so on.
DOPPIO_INTERNAL std::vector<std::string> NumberedLabels(int64 count);

}  // namespace doppio::detail
