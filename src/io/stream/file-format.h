/// Tells a file's format by its first bytes, to choose a decoder or to say what a wrong file is.
#pragma once

#include <string_view>

namespace doppio::detail {

struct FileFormat {
  /// How many of a file's first bytes may matter.
  static constexpr size_t kHeadBytes = 1028;

  /// Null if it is none that is listed.
  static const FileFormat* Of(std::string_view head);

  const char* name;     ///< completes a message that starts "it is"
  const char* demuxer;  ///< FFmpeg's, for audio
  std::string_view start;
  size_t mark_offset = 0;
  std::string_view mark{};
};

}  // namespace doppio::detail
