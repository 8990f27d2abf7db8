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

/// For a recogniser, in training too: a data directory, and no table.
DOPPIO_INTERNAL void CheckIsAudioAlone(const DataSource& source);

/// The width of the features that the classifier makes from audio.
int32 AudioFeatureDim(const Classifier& classifier);

/// If the classifier is normalised globally, its statistics must be of those features.
void CheckCmvnStats(const Classifier& classifier);

}  // namespace doppio::detail
