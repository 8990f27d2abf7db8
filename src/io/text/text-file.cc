#include "io/text/text-file.h"

#include <algorithm>

#include "base/text.h"

namespace doppio::detail {

std::string LocationOf(const std::filesystem::path& path, int64 line) {
  return fmt::format("{}:{}", path.string(), line);
}

std::string LineAdvice(std::string_view line) {
  if (!IsUtf8(line)) return "; the line is not UTF-8";
  const std::string_view word = line.substr(0, line.find_first_of(kWhitespace));
  const size_t mark = word.find_first_of(",;");
  if (mark == std::string_view::npos || word.size() == 1) return "";
  return fmt::format("; spaces or tabs must separate the fields here, not {}",
                     word[mark] == ',' ? "commas" : "semicolons");
}

bool LineReader::Read(Line* line) try {
  line->number = lines_read_ + 1;
  input_->SkipByteOrderMark();
  if (input_->sgetc() == EOF) return false;
  ++lines_read_;
  line->offset = input_->Offset();
  line->ended = input_->ReadLine(kMaxLineBytes, &line->text);
  if (encoding_ == kUtf8 && !IsUtf8(line->text)) {
    input_->FailAsOtherFormat(
        fmt::format("{} is not UTF-8; save the file as UTF-8", Quote(line->text)));
  }
  return true;
} catch (Error& error) {
  Rethrow(error, "{}: {}", Location(line->number), error.what());
}

bool LineReader::NextLine(Line* line) {
  if (ahead_.empty()) return Read(line);
  *line = std::move(ahead_.front());
  ahead_.pop_front();
  return true;
}

std::optional<Line> LineReader::NextEntry(Comments comments) {
  for (Line line; NextLine(&line);) {
    line.text = Trim(line.text);
    const size_t start = comments == kAnyHash ? 1 : line.text.find_first_of(kWhitespace);
    if (!line.text.empty() && line.text.compare(0, start, "#") != 0) return line;
  }
  return std::nullopt;
}

const std::deque<Line>& LineReader::Sample() {
  constexpr int64 kLines = 100, kBytes = 1 << 20;
  // Comments do not count, since some programs write a long block of them.
  int64 lines = std::ranges::count_if(ahead_, [](auto& line) { return line.text[0] != '#'; });
  for (Line line; lines < kLines &&
                  (ahead_.empty() || input_->Offset() - ahead_[0].offset < kBytes) &&
                  Read(&line);) {
    lines += ahead_.emplace_back(line).text[0] != '#';
  }
  return ahead_;
}

std::string LineReader::Location(int64 line) const { return LocationOf(Name(), line); }

std::vector<Line> ReadEntries(const std::filesystem::path& path) {
  Input input(path);
  LineReader reader(&input, LineReader::kBytes);
  std::vector<Line> lines;
  while (std::optional<Line> line = reader.NextEntry()) lines.push_back(std::move(*line));
  return lines;
}

}  // namespace doppio::detail
