/// Bringing ViSQOL's inputs, whether files or samples in memory, to the rate at which they are
/// scored.
#pragma once

#include <array>
#include <filesystem>
#include <variant>
#include <vector>

#include "doppio/io/audio.h"
#include "doppio/metrics/visqol.h"

namespace doppio::detail {

/// Throws unless the two signals of a pair have one sample rate.
void CheckSameRate(int32 reference, int32 degraded);

/// How many times as many samples the file has at `rate`; at least 1.
double Growth(const MonoReader& reader, int32 rate);

/// All of a file's samples, converted to `rate`. Throws if they are too many for ViSQOL.
std::vector<double> ReadAtRate(MonoReader* reader, int32 rate, const VisqolOptions& options);

using VisqolInput = std::variant<std::filesystem::path, VisqolSignal>;

/// Scores pairs of a reference and a degraded input. Those in memory have `sample_rate`. With
/// `resample`, all are converted to the mode's rate. An input that several pairs have is loaded
/// once. A pair that fails has the cause in its result.
DOPPIO_INTERNAL std::vector<VisqolResult> ScoreInputs(
    const Visqol& visqol, const std::vector<std::array<VisqolInput, 2>>& pairs, int32 sample_rate,
    bool resample);

}  // namespace doppio::detail
