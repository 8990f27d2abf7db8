/// Checks that scoring makes the features that training made. Each throws a message with the
/// remedy.
#pragma once

#include <string>

#include "doppio/nnet/classifier.h"
#include "nnet/data/data-set.h"

namespace doppio::detail {

/// A model of audio needs audio, with speakers if it had them; a model of a table needs a table.
void CheckFeatureOrigin(const Classifier& classifier, const DataLists& lists);

/// For a table that has been read. It finds features that are normalised where the training's were
/// not, or the reverse.
void CheckFeatureDeviation(const Classifier& classifier, const DataSet& set,
                           const std::string& name);

/// If the classifier is normalised globally, its statistics must be those of MFCCs.
void CheckCmvnStats(const Classifier& classifier);

}  // namespace doppio::detail
