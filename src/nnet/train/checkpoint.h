/// The state of a training run, and its stored form.
#pragma once

#include "nnet/train/history.h"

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
  static Checkpoint Decode(std::string_view bytes);
};

/// Such as "--epochs was 10 and is now 5"; empty if there are none.
std::string Differences(const Settings& stored, const Settings& present);

/// A line of JSON for each.
std::string MetricsLines(const std::vector<Iteration>& history);

}  // namespace doppio::detail
