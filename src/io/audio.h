#pragma once

#include <filesystem>

#include "doppio/matrix/matrix.h"

namespace doppio {

struct Audio {
  int32 sample_rate = 0;
  /// A row for each channel, on Kaldi's scale: full scale is 32768, whatever the file's format.
  Matrix<float> samples;
};

/// Reads any format that libsndfile does. Throws if the file is damaged or has no samples.
Audio ReadAudio(const std::filesystem::path& path);

/// From the header alone.
int32 ReadSampleRate(const std::filesystem::path& path);

}  // namespace doppio
