#include "io/text/segments.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"
#include "base/text.h"

namespace doppio::detail {
namespace {

double ParseSeconds(std::string_view text) {
  const auto seconds = ParseNumber<double>(text);
  if (!seconds || !std::isfinite(*seconds)) Fail("{} is not a time in seconds", Quote(text));
  return *seconds;
}

}  // namespace

Segment Segment::Parse(std::span<const std::string_view> fields) {
  if (fields.size() != 3 && fields.size() != 4) {
    Fail("expected utterance, recording, start, end and optionally a channel, but found {} fields",
         fields.size() + 1);
  }
  Segment segment{ParseSeconds(fields[1])};
  if (const double end = ParseSeconds(fields[2]); end != -1) segment.end = end;
  if (segment.start < 0 || segment.start >= segment.end.value_or(INFINITY)) {
    Fail("a segment cannot run from {} s to {} s", fields[1], fields[2]);
  }
  if (fields.size() == 3) return segment;
  segment.channel = ParseNumber<int32>(fields[3]);
  if (segment.channel.value_or(-1) < 0) Fail("{} is not a channel number", Quote(fields[3]));
  return segment;
}

SampleRange Segment::Locate(int32 sample_rate, int32 recording_length, double max_overshoot) const {
  const double duration = static_cast<double>(recording_length) / sample_rate;
  const double wanted_end = end.value_or(duration);
  if (start >= duration || wanted_end > duration + max_overshoot) {
    Fail("the segment runs from {} s to {} s, but its recording lasts {} s", start, wanted_end,
         duration);
  }
  const auto sample = [&](double seconds) {
    return static_cast<int32>(
        std::min<double>(std::floor(seconds * sample_rate + 0.5), recording_length));
  };
  return {sample(start), sample(wanted_end) - sample(start),
          std::min(wanted_end, duration) - start};
}

int32 Segment::ChannelAmong(int32 channels) const {
  if (channel.value_or(0) < channels) return channel.value_or(0);
  Fail("there is no channel {}; the recording has {}, counted from 0", channel.value_or(0),
       channels);
}

}  // namespace doppio::detail
