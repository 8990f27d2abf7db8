#include "doppio/nnet/transcript.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/check.h"
#include "base/text.h"
#include "doppio/base/types.h"

namespace doppio {
namespace {

double Milliseconds(double seconds) { return std::round(1000 * seconds); }

std::string ToCtm(const Transcript& transcript) {
  std::string lines;
  for (const auto& [text, start, end] : transcript.words) {
    lines += fmt::format("{} 1 {:.3f} {:.3f} {}\n", transcript.key, Milliseconds(start) / 1000,
                         (Milliseconds(end) - Milliseconds(start)) / 1000, text);
  }
  return lines;
}

std::string ToJsonObject(const Transcript& transcript) {
  using Json = nlohmann::ordered_json;
  Json words = Json::array();
  for (const auto& [text, start, end] : transcript.words) {
    words.push_back(
        {{"word", text}, {"start", Milliseconds(start) / 1000}, {"end", Milliseconds(end) / 1000}});
  }
  return Json{{"key", transcript.key},
              {"seconds", Milliseconds(transcript.seconds) / 1000},
              {"text", transcript.Text()},
              {"words", words}}
      .dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

std::string SrtTime(double seconds) {
  const auto ms = static_cast<int64>(Milliseconds(seconds));
  return fmt::format("{:02}:{:02}:{:02},{:03}", ms / 3600000, ms / 60000 % 60, ms / 1000 % 60,
                     ms % 1000);
}

/// SRT has no escapes. An invisible word joiner keeps players from seeing a tag or an arrow.
std::string SrtText(std::string_view word) {
  std::string text;
  for (const char c : word) {
    text.append(c == '>' ? "\u2060" : "").append(1, c).append(c == '<' || c == '{' ? "\u2060" : "");
  }
  return text;
}

/// A subtitle has up to two lines, and ends at a pause or when it has been shown for long.
std::string ToSrt(const Transcript& transcript) {
  constexpr size_t kLineCharacters = 42;
  constexpr double kPause = 0.6, kLongest = 6, kLingers = 0.5;
  const std::vector<TimedWord>& words = transcript.words;
  std::string file;
  for (size_t next = 0, number = 1; next < words.size(); ++number) {
    const double start = words[next].start;
    std::string text;
    for (size_t width = 0, lines = 1; next < words.size(); ++next) {
      const size_t size = detail::Characters(words[next].text).size();
      if (!text.empty()) {
        const bool wraps = width + 1 + size > kLineCharacters;
        if ((wraps && lines == 2) || words[next].start - words[next - 1].end > kPause ||
            words[next].end - start > kLongest) {
          break;
        }
        text += wraps ? '\n' : ' ';
        lines += wraps ? 1 : 0;
        width = wraps ? 0 : width + 1;
      }
      text += SrtText(words[next].text);
      width += size;
    }
    const double end = std::min(words[next - 1].end + kLingers,
                                next < words.size() ? words[next].start : transcript.seconds);
    file += fmt::format("{}\n{} --> {}\n{}\n\n", number, SrtTime(start), SrtTime(end), text);
  }
  return file;
}

/// A tier's intervals must cover all of the time, so the pauses are intervals with no text.
std::string ToTextGrid(const Transcript& transcript) {
  std::string intervals;
  int32 count = 0;
  double done = 0;
  const auto add = [&](double end, std::string_view text) {
    end = Milliseconds(end) / 1000;
    if (end <= done && text.empty()) return;
    std::string quoted;
    for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
    ++count;
    intervals += fmt::format(
        "        intervals [{}]:\n            xmin = {}\n            xmax = {}\n"
        "            text = \"{}\"\n",
        count, done, end, quoted);
    done = end;
  };
  for (const auto& [text, start, end] : transcript.words) {
    add(start, "");
    add(end, text);
  }
  add(transcript.seconds, "");
  return fmt::format(
      "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\nxmin = 0\nxmax = {0}\n"
      "tiers? <exists>\nsize = 1\nitem []:\n    item [1]:\n        class = \"IntervalTier\"\n"
      "        name = \"words\"\n        xmin = 0\n        xmax = {0}\n"
      "        intervals: size = {1}\n{2}",
      done, count, intervals);
}

}  // namespace

std::string Transcript::Text() const {
  std::string text;
  for (const TimedWord& word : words) text.append(text.empty() ? "" : " ").append(word.text);
  return text;
}

std::string FormatTranscripts(const std::vector<Transcript>& transcripts, TranscriptFormat format) {
  if (format == TranscriptFormat::kSrt || format == TranscriptFormat::kTextGrid) {
    DOPPIO_CHECK(transcripts.size() == 1, "this format holds one transcript, but there are {}",
                 transcripts.size());
    return format == TranscriptFormat::kSrt ? ToSrt(transcripts[0]) : ToTextGrid(transcripts[0]);
  }
  std::string file;
  for (const Transcript& each : transcripts) {
    if (format == TranscriptFormat::kText) {
      file += fmt::format("{}{}{}\n", each.key, each.words.empty() ? "" : " ", each.Text());
    } else if (format == TranscriptFormat::kCtm) {
      file += ToCtm(each);
    } else {
      file.append(file.empty() ? "" : ",\n").append(ToJsonObject(each));
    }
  }
  return format == TranscriptFormat::kJson ? "[" + file + "]\n" : file;
}

}  // namespace doppio
