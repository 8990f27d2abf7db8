/// Reading a Kaldi data directory into a list of utterances.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/stream/specifiers.h"
#include "io/text/keyed-file.h"
#include "io/text/segments.h"

namespace doppio::detail {

struct Utterance {
  std::string id;
  int32 recording = 0;
  Segment segment;
  std::string speaker;   ///< with no utt2spk, the utterance itself
  std::string location;  ///< the file and line that define it
  std::string text{};    ///< if the transcripts were read
};

/// A Kaldi data directory: wav.scp, and optionally segments, utt2spk, utt2label and text.
struct DataDir {
  /// What is read of what the utterances say. Only utt2label may be absent.
  enum Targets { kLabels, kTranscripts, kNone };

  std::filesystem::path path;
  std::vector<StreamName> recordings;  ///< those in use; each file exists
  std::vector<Utterance> utterances;   ///< sorted by id; at least one
  bool has_speakers = false;
  std::optional<KeyedFile> labels{};  ///< utt2label, with a line for each utterance
};

/// The directory's file of that name, or else of that name with .gz; none if it has neither.
std::optional<std::filesystem::path> FindList(const std::filesystem::path& dir,
                                              const std::string& name);

DataDir ReadDataDir(const std::filesystem::path& path, Pipes pipes = Pipes::kNone,
                    DataDir::Targets targets = DataDir::kLabels);

}  // namespace doppio::detail
