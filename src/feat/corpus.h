/// Computing the normalised MFCCs of a whole data directory, for training and scoring.
#pragma once

#include <functional>
#include <optional>

#include "doppio/matrix/matrix.h"
#include "io/text/data-dir.h"

namespace doppio::detail {

struct CorpusOptions {
  /// Whose mean and variance normalise an utterance's features.
  enum Scope { kGlobal, kSpeaker, kUtterance };

  int32 sample_rate = 0;  ///< of all recordings; 0 takes that of the first
  Scope scope = kSpeaker;
  Matrix<double> global_stats{};  ///< if empty, those of the corpus itself
};

struct CorpusAudio {
  int32 sample_rate;
  uint32 checksum;  ///< of the samples and how they are grouped, so it is the same on every device
  Matrix<double> global_stats;  ///< for kGlobal
};

/// Gives `take` the features of each utterance that is long enough for a frame, in order: default
/// MFCCs, normalised in mean and variance. Until the statistics are whole they wait on disk, in
/// `scratch_dir`.
CorpusAudio ComputeCorpus(
    const DataDir& dir, const CorpusOptions& options, const std::filesystem::path& scratch_dir,
    const std::function<void(const Utterance&, const Matrix<float>& features)>& take);

}  // namespace doppio::detail
