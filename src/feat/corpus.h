#pragma once

#include <functional>
#include <optional>

#include "doppio/io/data-dir.h"
#include "doppio/matrix/matrix.h"

namespace doppio::detail {

struct CorpusAudio {
  int32 sample_rate;
  uint32 checksum;  ///< of the samples and their speakers, so it is the same on every device
};

/// Gives `take` the features of each utterance that is long enough for a frame, in order: default
/// MFCCs, normalised in mean and variance by speaker. Until the statistics are whole they wait on
/// disk, in `scratch_dir`. All recordings must have one sample rate: the model's, if that is given.
CorpusAudio ComputeCorpus(
    const DataDir& dir, std::optional<int32> model_rate, const std::filesystem::path& scratch_dir,
    const std::function<void(const Utterance&, const Matrix<float>& features)>& take);

}  // namespace doppio::detail
