/// libsndfile cannot find the end of a WAV file within an archive, nor read one whose lengths are
/// placeholders. So the chunks are walked here, and it is given only the samples.
#pragma once

#include <istream>
#include <optional>
#include <string>
#include <string_view>

#include "doppio/base/types.h"

namespace doppio::detail {

struct WavHeader {
  /// The first bytes of a file, which say whether it is one.
  static constexpr size_t kLeadBytes = 12;
  static bool Starts(std::string_view lead);

  /// Reads up to the first sample.
  static WavHeader Read(std::istream& in);

  /// The header's bytes, for a file with this format and that many bytes of samples.
  std::string Bytes(uint32 sample_bytes) const;
  /// The header for 16-bit integers, or else for floats.
  static WavHeader Plain(int32 sample_rate, int32 channels, bool is_16_bit);

  int32 sample_rate = 0;
  int32 channels = 0;
  int32 frame_bytes = 0;
  int raw_format = 0;  ///< libsndfile's; 0 for a compressed one, such as ADPCM
  bool is_mpeg = false;
  std::string format_chunk{};
  std::optional<int64> data_bytes{};  ///< none if they run to the end of the stream
  int64 trailing_bytes = 0;           ///< the padding and chunks after them
};

}  // namespace doppio::detail
