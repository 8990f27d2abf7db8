/// Naming the data to train on or to score.
#pragma once

#include <filesystem>
#include <string>

#include "doppio/base/export.h"

namespace doppio {

/// Where frames and their classes come from. What the two rspecifiers leave out, `dir` gives.
struct DOPPIO_API DataSource {
  /// A Kaldi data directory: features are made from its audio, and utt2label gives one class for
  /// all frames of an utterance. For a recogniser, the file text has its words.
  std::filesystem::path dir{};
  std::string feats{};
  /// Alignments or posteriors, with classes from 0.
  std::string targets{};

  bool IsEmpty() const { return dir.empty() && feats.empty() && targets.empty(); }
};

}  // namespace doppio
