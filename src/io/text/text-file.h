/// Reads text line by line, and knows each line's location for messages.
#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/stream/input.h"

namespace doppio::detail {

struct Line {
  int64 number = 0;  ///< from 1
  std::string text{};
  int64 offset = 0;
  bool ended = false;  ///< by a line end, and not by the end of the file
};

/// What it throws names the file and the line.
class DOPPIO_INTERNAL LineReader {
 public:
  /// Kaldi's own files are kBytes, since their keys and paths only pass through.
  enum Encoding { kUtf8, kBytes };
  /// With kHashKeys a line may start with a key such as #0, and a comment's # must stand alone.
  enum Comments { kAnyHash, kHashKeys };

  static constexpr size_t kMaxLineBytes = size_t{16} << 20;

  LineReader(Input* input, Encoding encoding) : input_(input), encoding_(encoding) {}

  /// Every line as it is, blank ones too. False at the end.
  bool NextLine(Line* line);
  /// The next that is neither blank nor a comment, trimmed.
  std::optional<Line> NextEntry(Comments comments = kAnyHash);
  /// The next hundred lines or so, which stay unread.
  const std::deque<Line>& Sample();

  const std::string& Name() const { return input_->Name(); }
  std::string Location(int64 line) const;

 private:
  bool Read(Line* line);

  Input* input_;
  Encoding encoding_;
  std::deque<Line> ahead_;
  int64 lines_read_ = 0;
};

/// All the entries of one of Kaldi's files.
std::vector<Line> ReadEntries(const std::filesystem::path& path);

/// What a message about a line of one of Kaldi's files should add if it is not UTF-8, or its first
/// word has commas or semicolons; else nothing.
DOPPIO_INTERNAL std::string LineAdvice(std::string_view line);

/// "path:number", for messages.
std::string LocationOf(const std::filesystem::path& path, int64 line);

}  // namespace doppio::detail
