#include "doppio/io/data-dir.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "doppio/base/check.h"
#include "doppio/base/text.h"
#include "doppio/io/files.h"
#include "doppio/io/text-file.h"

namespace doppio::detail {
namespace {

namespace fs = std::filesystem;

/// A broken link counts, so that it is reported and not taken for a file left out.
bool IsPresent(const fs::path& path) { return fs::exists(path) || fs::is_symlink(path); }

fs::path FindAudio(const KeyedFile& wav_scp, const KeyedFile::Entry& entry) {
  return WithPlace(wav_scp.Place(entry), [&] {
    if (entry.value.ends_with('|')) {
      Fail("{} is a command; name the audio file instead (WAV, FLAC and Ogg are read directly)",
           Quote(entry.value));
    }
    return FindFile(entry.value, wav_scp.Path().parent_path());
  });
}

double ParseSeconds(std::string_view text) {
  const auto seconds = ParseNumber<double>(text);
  if (!seconds || !std::isfinite(*seconds)) Fail("{} is not a time in seconds", Quote(text));
  return *seconds;
}

void ParseSegment(const std::vector<std::string_view>& fields, Utterance* utterance) {
  if (fields.size() != 3 && fields.size() != 4) {
    Fail("expected utterance, recording, start, end and optionally a channel, but found {} fields",
         fields.size() + 1);
  }
  utterance->start = ParseSeconds(fields[1]);
  if (const double end = ParseSeconds(fields[2]); end != -1) utterance->end = end;
  if (utterance->start < 0 || utterance->start >= utterance->end.value_or(INFINITY)) {
    Fail("a segment cannot run from {} s to {} s", fields[1], fields[2]);
  }
  if (fields.size() == 3) return;
  utterance->channel = ParseNumber<int32>(fields[3]);
  if (utterance->channel.value_or(-1) < 0) Fail("{} is not a channel number", Quote(fields[3]));
}

void AddSegments(const KeyedFile& wav_scp, const KeyedFile& segments, DataDir* dir) {
  std::map<const KeyedFile::Entry*, int32> recording_numbers;
  for (const auto& [id, entry] : segments.Entries()) {
    Utterance& utterance = dir->utterances.emplace_back();
    utterance.id = id;
    utterance.place = segments.Place(entry);
    const std::vector<std::string_view> fields = segments.Fields(entry);
    WithPlace(utterance.place, [&] { ParseSegment(fields, &utterance); });
    const KeyedFile::Entry* recording = wav_scp.Find(std::string(fields[0]));
    if (recording == nullptr) {
      Fail("{}: the recording {} is not in {}", utterance.place, Quote(fields[0]),
           wav_scp.Path().string());
    }
    const auto [number, is_new] = recording_numbers.emplace(recording, dir->recordings.size());
    if (is_new) dir->recordings.push_back(FindAudio(wav_scp, *recording));
    utterance.recording = number->second;
  }
}

void AddWholeRecordings(const KeyedFile& wav_scp, DataDir* dir) {
  for (const auto& [id, entry] : wav_scp.Entries()) {
    Utterance& utterance = dir->utterances.emplace_back();
    utterance.id = id;
    utterance.place = wav_scp.Place(entry);
    utterance.recording = static_cast<int32>(dir->recordings.size());
    dir->recordings.push_back(FindAudio(wav_scp, entry));
  }
}

const KeyedFile::Entry& Lookup(const KeyedFile& file, const Utterance& utterance,
                               const char* what) {
  const KeyedFile::Entry* entry = file.Find(utterance.id);
  if (entry == nullptr) {
    Fail("{}: the utterance {} ({}) has no {}", file.Path().string(), Quote(utterance.id),
         utterance.place, what);
  }
  return *entry;
}

/// The value, with one space between its words.
std::string Words(const KeyedFile& file, const KeyedFile::Entry& entry) {
  std::string words;
  for (const std::string_view word : file.Fields(entry)) {
    words.append(words.empty() ? "" : " ").append(word);
  }
  return words;
}

}  // namespace

DataDir ReadDataDir(const fs::path& path) {
  if (!fs::is_directory(path)) Fail("{}: no such data directory", path.string());
  DataDir dir{path, {}, {}, IsPresent(path / "utt2spk"), IsPresent(path / "utt2label")};
  const KeyedFile wav_scp(path / "wav.scp");
  const bool has_segments = IsPresent(path / "segments");
  if (has_segments) {
    AddSegments(wav_scp, KeyedFile(path / "segments"), &dir);
  } else {
    AddWholeRecordings(wav_scp, &dir);
  }
  if (dir.utterances.empty()) {
    Fail("{}: lists no utterances", (path / (has_segments ? "segments" : "wav.scp")).string());
  }
  for (Utterance& utterance : dir.utterances) utterance.speaker = utterance.id;
  if (dir.has_speakers) {
    const KeyedFile speakers(path / "utt2spk");
    for (Utterance& utterance : dir.utterances) {
      utterance.speaker = Words(speakers, Lookup(speakers, utterance, "speaker"));
    }
  }
  if (dir.has_labels) {
    const KeyedFile labels(path / "utt2label");
    for (Utterance& utterance : dir.utterances) {
      const KeyedFile::Entry& entry = Lookup(labels, utterance, "label");
      utterance.label = Words(labels, entry);
      utterance.label_place = labels.Place(entry);
    }
  }
  return dir;
}

SampleRange LocateSamples(const Utterance& utterance, int32 sample_rate, int32 recording_length) {
  constexpr double kMaxOvershoot = 0.5;
  const double duration = static_cast<double>(recording_length) / sample_rate;
  const double end = utterance.end.value_or(duration);
  if (utterance.start >= duration || end > duration + kMaxOvershoot) {
    Fail("{}: the segment runs from {} s to {} s, but its recording lasts {} s", utterance.place,
         utterance.start, end, duration);
  }
  const auto sample = [&](double seconds) {
    return static_cast<int32>(
        std::min<double>(std::floor(seconds * sample_rate + 0.5), recording_length));
  };
  return {sample(utterance.start), sample(end) - sample(utterance.start)};
}

}  // namespace doppio::detail
