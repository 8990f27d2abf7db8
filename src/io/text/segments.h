/// The lines of a `segments` file.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "doppio/base/types.h"

namespace doppio::detail {

struct SampleRange {
  int32 first;
  int32 count;
  double seconds;  ///< before rounding
};

/// By default all of a recording.
struct DOPPIO_INTERNAL Segment {
  /// From the fields after the utterance: recording, start, end, and optionally a channel.
  static Segment Parse(std::span<const std::string_view> fields);

  /// Where it lies in its recording, rounded as by Kaldi's extract-segments. An end that is beyond
  /// the recording's by `max_overshoot` seconds at most is cut back.
  SampleRange Locate(int32 sample_rate, int32 recording_length, double max_overshoot = 0.5) const;

  /// The same rounding for a recording of unknown length. With no end, that is far away.
  int64 FirstSample(int32 sample_rate) const;
  int64 EndSample(int32 sample_rate) const;
  /// Throws if Locate would.
  void CheckWithin(double duration, double max_overshoot = 0.5) const;

  /// The one named, else the first. Throws unless the recording has it.
  int32 ChannelAmong(int32 channels) const;

  double start = 0;
  std::optional<double> end{};  ///< in seconds; absent for the end of the recording
  std::optional<int32> channel{};
};

}  // namespace doppio::detail
