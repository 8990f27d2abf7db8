/// Text files as people save them: with any line ends, a byte-order mark, and blank or # lines.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "doppio/base/error.h"
#include "doppio/base/types.h"

namespace doppio::detail {

struct Line {
  int64 number;  ///< from 1
  std::string text;
};

/// Gives the lines that hold something, trimmed, one at a time.
class LineReader {
 public:
  /// With kHashKeys a line may start with a key such as #0, and a comment's # must stand alone.
  enum Comments { kAnyHash, kHashKeys };

  LineReader(std::istream* in, std::string name, Comments comments = kAnyHash)
      : in_(in), name_(std::move(name)), comments_(comments) {}

  std::optional<Line> Next();
  /// "name:number" of the last one.
  std::string Place() const;

 private:
  std::istream* in_;
  std::string name_;
  Comments comments_;
  int64 number_ = 0;
};

inline constexpr std::string_view kNulAdvice =
    "has a NUL byte, so it is binary or UTF-16; save it as UTF-8 text";

/// A line is too long, or is not text. The message has no place.
class LineError : public Error {
 public:
  using Error::Error;
};

/// Its end, of any kind, is consumed.
void ReadRestOfLine(std::streambuf& source, size_t max_bytes, std::string* line);

/// All that LineReader gives.
std::vector<Line> ReadLines(const std::filesystem::path& path);

/// What a message about a line should add if its first word has commas or semicolons; else nothing.
std::string SeparatorAdvice(std::string_view line);

/// "path:number", for messages.
std::string PlaceOf(const std::filesystem::path& path, int64 line);

}  // namespace doppio::detail
