// extract-segments. Each recording is decoded once, however the segments are ordered: those that
// are not yet due wait in a scratch file.

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "io/audio/audio-stream.h"
#include "io/stream/scratch-file.h"
#include "io/text/segments.h"
#include "io/text/text-file.h"
#include "kaldi/kaldi-commands.h"

namespace doppio::tools {
namespace {

struct SegmentFlags {
  float min_length = 0.1F;
  float max_overshoot = 0.5F;
  bool to_16_bits = false;
};

struct Piece {
  std::string key;
  std::string recording;
  std::string location;
  detail::Segment segment;
  // If it waits in the scratch file:
  int64 offset = 0;
  int32 samples = 0;
  int32 sample_rate = 0;
};

/// A faulty line is skipped.
std::vector<Piece> ReadPieces(KaldiProgram& program) {
  detail::Input input(detail::ParseInputName(program.GetArg(2), program.AllowedPipes()));
  detail::LineReader lines(&input, detail::LineReader::kBytes);
  std::vector<Piece> pieces;
  while (const auto line = lines.NextEntry(detail::LineReader::kHashKeys)) {
    const std::vector<std::string_view> fields = detail::Split(line->text);
    const std::string location = lines.Location(line->number);
    try {
      const auto segment = detail::Segment::Parse(std::span(fields).subspan(1));
      pieces.push_back({std::string(fields[0]), std::string(fields[1]), location, segment});
    } catch (const Error& error) {
      program.Skip(fields[0],
                   fmt::format("{}: {}{}", location, error.what(), detail::LineAdvice(line->text)));
    }
  }
  return pieces;
}

/// None if the segment does not fit its recording, and is skipped.
std::optional<Audio> Cut(KaldiProgram& program, const SegmentFlags& flags, const Piece& piece,
                         const Audio* audio) {
  detail::SampleRange range{};
  int32 channel = 0;
  try {
    if (audio == nullptr) detail::Fail("there is no recording {}", detail::Quote(piece.recording));
    range = piece.segment.Locate(audio->sample_rate, audio->samples.NumCols(), flags.max_overshoot);
    if (range.seconds < flags.min_length || range.count == 0) {
      detail::Fail("it lasts {:g} s, too little for --min-segment-length", range.seconds);
    }
    channel = piece.segment.ChannelAmong(audio->samples.NumRows());
  } catch (const Error& error) {
    program.Skip(piece.key, fmt::format("{}: {}", piece.location, error.what()));
    return std::nullopt;
  }
  if (!piece.segment.channel && audio->samples.NumRows() > 1) {
    detail::Fail("{}: the recording has {} channels, so the line must end with one of them",
                 piece.location, audio->samples.NumRows());
  }
  Matrix<float> samples(audio->samples.Range(channel, 1, range.first, range.count));
  if (flags.to_16_bits) {
    for (float& x : std::span(samples.Data(), range.count)) {
      x = std::clamp(std::rint(x), -32768.0F, 32767.0F);
    }
  }
  return Audio{audio->sample_rate, std::move(samples)};
}

}  // namespace

int ExtractSegments(KaldiProgram& program) {
  SegmentFlags flags;
  program.Register("min-segment-length", &flags.min_length,
                   "Skip segments shorter than so many seconds");
  program.Register("max-overshoot", &flags.max_overshoot,
                   "Cut back a segment that ends at most so many seconds after its recording");
  program.Register("round-to-16-bits", &flags.to_16_bits,
                   "Round and clip deeper audio, which Kaldi's programs cannot read as floats");
  program.Start();
  RandomAccessTableReader<detail::KaldiAudio> recordings(program.GetArg(1), program.AllowedPipes());
  std::vector<Piece> pieces = ReadPieces(program);
  std::map<std::string_view, std::vector<size_t>> uncut;
  for (size_t i = 0; i < pieces.size(); ++i) uncut[pieces[i].recording].push_back(i);
  auto out = program.Writer<Audio>(3);
  std::optional<detail::ScratchFile> scratch;
  for (size_t due = 0; due < pieces.size();) {
    const Piece& next = pieces[due];
    const std::vector<size_t> own = std::exchange(uncut[next.recording], {});
    if (own.empty()) {  // It was cut with an earlier one.
      ++due;
      if (next.samples == 0) continue;
      Audio audio{next.sample_rate, Matrix<float>(1, next.samples, kUndefined)};
      scratch.value().Read(next.offset, std::span(audio.samples.Data(), next.samples));
      out.Write(next.key, audio);
      continue;
    }
    const Audio* audio =
        recordings.HasKey(next.recording) ? &recordings.Value(next.recording) : nullptr;
    for (const size_t i : own) {
      const bool is_due = i == due;
      due += is_due;
      Piece& piece = pieces[i];
      const std::optional<Audio> cut = Cut(program, flags, piece, audio);
      if (!cut) continue;
      program.CountDone();
      if (is_due) {
        out.Write(piece.key, *cut);
        continue;
      }
      if (!scratch) scratch.emplace(std::filesystem::temp_directory_path());
      piece.offset = scratch->Size();
      piece.samples = cut->samples.NumCols();
      piece.sample_rate = cut->sample_rate;
      scratch->Append(std::span(cut->samples.Data(), piece.samples));
    }
  }
  return program.Finish(KaldiProgram::kEmptyPasses, &out);
}

}  // namespace doppio::tools
