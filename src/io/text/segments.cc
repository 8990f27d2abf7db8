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

int64 NearestSample(double seconds, int32 sample_rate) {
  return static_cast<int64>(std::min(std::floor(seconds * sample_rate + 0.5), 0x1p62));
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
  CheckWithin(duration, max_overshoot);
  const auto first =
      static_cast<int32>(std::min<int64>(FirstSample(sample_rate), recording_length));
  const auto last = static_cast<int32>(std::min<int64>(EndSample(sample_rate), recording_length));
  return {first, last - first, std::min(end.value_or(duration), duration) - start};
}

int64 Segment::FirstSample(int32 sample_rate) const { return NearestSample(start, sample_rate); }

int64 Segment::EndSample(int32 sample_rate) const {
  return NearestSample(end.value_or(INFINITY), sample_rate);
}

void Segment::CheckWithin(double duration, double max_overshoot) const {
  const double wanted_end = end.value_or(duration);
  if (start < duration && wanted_end <= duration + max_overshoot) return;
  Fail("the segment runs from {} s to {} s, but its recording lasts {} s", start, wanted_end,
       duration);
}

int32 Segment::ChannelAmong(int32 channels) const {
  if (channel.value_or(0) < channels) return channel.value_or(0);
  Fail("there is no channel {}; the recording has {}, counted from 0", channel.value_or(0),
       channels);
}

}  // namespace doppio::detail
