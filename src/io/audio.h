#pragma once

#include <filesystem>

#include "doppio/matrix/matrix.h"

namespace doppio {

struct Audio {
  int32 sample_rate = 0;
  /// A row for each channel, on Kaldi's scale: full scale is 32768, whatever the file's format.
  Matrix<float> samples;
};

/// Reads any format that libsndfile does. Throws if decoding fails or there are no samples.
/// A FLAC file shorter than its header claims is refused; such a WAV file gives what it holds.
Audio ReadAudio(const std::filesystem::path& path);

/// From the header alone.
int32 ReadSampleRate(const std::filesystem::path& path);

}  // namespace doppio
