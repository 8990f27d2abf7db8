#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "doppio/base/types.h"

namespace doppio::detail {

struct Utterance {
  std::string id;
  int32 recording = 0;
  double start = 0;
  std::optional<double> end;  ///< in seconds; absent for the end of the recording
  std::optional<int32> channel;
  std::string speaker;  ///< with no utt2spk, the utterance itself
  std::string label;    ///< empty with no utt2label
  std::string place;    ///< the file and line that define it
  std::string label_place;
};

/// A Kaldi data directory: wav.scp, and optionally segments, utt2spk and utt2label.
struct DataDir {
  std::filesystem::path path;
  std::vector<std::filesystem::path> recordings;  ///< those in use; each exists
  std::vector<Utterance> utterances;              ///< sorted by id; at least one
  bool has_speakers = false;
  bool has_labels = false;
};

DataDir ReadDataDir(const std::filesystem::path& path);

struct SampleRange {
  int32 first;
  int32 count;
};

/// Where an utterance lies in its recording, rounded as Kaldi's extract-segments does.
SampleRange LocateSamples(const Utterance& utterance, int32 sample_rate, int32 recording_length);

}  // namespace doppio::detail
