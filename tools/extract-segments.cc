#include <algorithm>
#include <cmath>
#include "doppio/base/text.h"
#include "doppio/io/input.h"
#include "doppio/io/segments.h"
#include "doppio/io/text-file.h"
#include "kaldi-commands.h"

namespace doppio::tools {

int ExtractSegments(KaldiProgram& program) {
  float min_length = 0.1F, max_overshoot = 0.5F;
  program.Register("min-segment-length", &min_length, "Skip segments shorter than so many seconds");
  program.Register("max-overshoot", &max_overshoot,
                   "Cut back a segment that ends at most so many seconds after its recording");
  bool to_16_bits = false;
  program.Register("round-to-16-bits", &to_16_bits,
                   "Round and clip deeper audio, which Kaldi's programs cannot read as floats");
  program.Start();
  RandomAccessTableReader<Audio> recordings(program.GetArg(1), program.AllowedPipes());
  detail::Input input(detail::ParseInputName(program.GetArg(2), program.AllowedPipes()));
  detail::LineReader lines(&input.Stream(), input.Name(), detail::LineReader::kHashKeys);
  auto out = program.Writer<Audio>(3);
  while (const std::optional<detail::Line> line = lines.Next()) {
    const std::vector<std::string_view> fields = detail::Split(line->text);
    // A fault of the line skips it. One of the recording is fatal.
    const auto passes = [&](auto check) {
      try {
        check();
        return true;
      } catch (const Error& error) {
        program.Skip(fields[0], fmt::format("{}: {}{}", lines.Place(), error.what(),
                                            detail::SeparatorAdvice(line->text)));
        return false;
      }
    };
    detail::Segment segment;
    if (!passes([&] { segment = detail::Segment::Parse(std::span(fields).subspan(1)); })) continue;
    const std::string recording(fields[1]);
    if (!recordings.HasKey(recording)) {
      program.Skip(fields[0], fmt::format("{}: there is no recording {}", lines.Place(),
                                          detail::Quote(recording)));
      continue;
    }
    const Audio& audio = recordings.Value(recording);
    detail::SampleRange range{};
    int32 channel = 0;
    const bool fits = passes([&] {
      range = segment.Locate(audio.sample_rate, audio.samples.NumCols(), max_overshoot);
      if (range.seconds < min_length || range.count == 0) {
        detail::Fail("it lasts {:g} s, too little for --min-segment-length", range.seconds);
      }
      channel = segment.ChannelAmong(audio.samples.NumRows());
    });
    if (!fits) continue;
    if (!segment.channel && audio.samples.NumRows() > 1) {
      detail::Fail("{}: the recording has {} channels, so the line must end with one of them",
                   lines.Place(), audio.samples.NumRows());
    }
    Matrix<float> samples(audio.samples.Range(channel, 1, range.first, range.count));
    if (to_16_bits) {
      for (float& x : std::span(samples.Data(), range.count)) {
        x = std::clamp(std::rint(x), -32768.0F, 32767.0F);
      }
    }
    out.Write(std::string(fields[0]), {audio.sample_rate, std::move(samples)});
    program.CountDone();
  }
  return program.Finish(KaldiProgram::kEmptyPasses, &out);
}

}  // namespace doppio::tools
