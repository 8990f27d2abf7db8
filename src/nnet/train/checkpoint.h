/// The state of a training run, and its stored form.
#pragma once

#include "nnet/train/history.h"
#include "nnet/train/settings.h"

namespace doppio::detail {

/// All that a run needs to go on after an iteration. The random state is the seed among the
/// settings and the length of the history, since each iteration derives its numbers from those.
struct Checkpoint {
  Settings options;
  Settings data;
  std::vector<Iteration> history;
  // These hold Kaldi's binary forms, with no marker.
  std::string nnet;
  std::string parameter_sum;  ///< over the iterations so far that make the final model
  std::vector<std::string> preconditioners;  ///< of each rank

  /// A line "doppio-checkpoint VERSION CRC-32", a line of JSON, and the binary parts end to end.
  /// The checksum covers all after the first line.
  std::string Encode() const;
  /// Reads any version of the format up to the present one.
  static Checkpoint Decode(std::string_view bytes);
};

/// A line of JSON for each iteration.
std::string MetricsLines(const std::vector<Iteration>& history);

}  // namespace doppio::detail
