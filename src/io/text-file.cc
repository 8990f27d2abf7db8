#include "doppio/io/text-file.h"

#include "doppio/base/check.h"
#include "doppio/base/text.h"
#include "doppio/io/files.h"

namespace doppio::detail {
namespace {

constexpr size_t kMaxLineBytes = size_t{1} << 20;

/// Shows what a stream has in its buffer, so that a line is taken in one piece.
struct Buffered : std::streambuf {
  static std::string_view In(std::streambuf& source) {
    return {(source.*&Buffered::gptr)(), (source.*&Buffered::egptr)()};
  }
  static void Drop(std::streambuf& source, size_t count) {
    (source.*&Buffered::gbump)(static_cast<int>(count));
  }
};

}  // namespace

std::string PlaceOf(const std::filesystem::path& path, int64 line) {
  return fmt::format("{}:{}", path.string(), line);
}

std::string SeparatorAdvice(std::string_view line) {
  const std::string_view word = line.substr(0, line.find_first_of(kWhitespace));
  const size_t mark = word.find_first_of(",;");
  if (mark == std::string_view::npos || word.size() == 1) return "";
  return fmt::format("; spaces or tabs must separate the fields here, not {}",
                     word[mark] == ',' ? "commas" : "semicolons");
}

void ReadRestOfLine(std::streambuf& source, size_t max_bytes, std::string* line) {
  constexpr size_t kStretch =
      4096;  // Lines that end in CR alone must not cost a whole buffer each.
  for (line->clear(); line->size() <= max_bytes;) {
    std::string_view held = Buffered::In(source).substr(0, kStretch);
    for (const char end : {'\n', '\r', '\0'}) held = held.substr(0, held.find(end));
    line->append(held);
    Buffered::Drop(source, held.size());
    if (line->size() > max_bytes) break;
    const int c = source.sbumpc();
    if (c == '\r' && source.sgetc() == '\n') source.sbumpc();
    if (c == '\r' || c == '\n' || c == EOF) return;
    if (c == '\0') Fail<LineError>("{}", kNulAdvice);
    *line += static_cast<char>(c);
  }
  Fail<LineError>("the line is longer than {} bytes", max_bytes);
}

std::optional<Line> LineReader::Next() {
  try {
    for (std::string line; ++number_, in_->peek() != EOF;) {
      ReadRestOfLine(*in_->rdbuf(), kMaxLineBytes, &line);
      std::string_view text = line;
      if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
      text = Trim(text);
      const size_t start = comments_ == kAnyHash ? 1 : text.find_first_of(kWhitespace);
      if (!text.empty() && text.substr(0, start) != "#") return Line{number_, std::string(text)};
    }
    if (in_->bad()) Fail("reading failed");
  } catch (const std::runtime_error& error) {
    Fail("{}: {}", Place(), error.what());
  }
  return std::nullopt;
}

std::string LineReader::Place() const { return PlaceOf(name_, number_); }

std::vector<Line> ReadLines(const std::filesystem::path& path) {
  std::ifstream in = OpenInput(path);
  LineReader reader(&in, path.string());
  std::vector<Line> lines;
  while (std::optional<Line> line = reader.Next()) lines.push_back(std::move(*line));
  return lines;
}

}  // namespace doppio::detail
