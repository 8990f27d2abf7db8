#include "doppio/io/data-dir.h"

#include <map>

#include "doppio/base/check.h"
#include "doppio/base/text.h"
#include "doppio/io/files.h"
#include "doppio/io/output-guard.h"
#include "doppio/io/script.h"

namespace doppio::detail {
namespace {

namespace fs = std::filesystem;

/// A broken link counts, so that it is reported and not taken for a file left out.
bool IsPresent(const fs::path& path) { return fs::exists(path) || fs::is_symlink(path); }

StreamName FindAudio(const KeyedFile& wav_scp, const KeyedFile::Entry& entry, Pipes pipes) {
  try {
    CheckListedName(entry.value, pipes);
    StreamName name = ParseInputName(entry.value, pipes);
    if (name.kind == StreamName::kFile)
      name.text = FindFile(name.text, wav_scp.Path().parent_path());
    return name;
  } catch (const Error& error) {
    Fail("{}: {}{}", wav_scp.Place(entry), error.what(), wav_scp.Advice());
  }
}

void AddSegments(const KeyedFile& wav_scp, const KeyedFile& segments, Pipes pipes, DataDir* dir) {
  std::map<const KeyedFile::Entry*, int32> recording_numbers;
  for (const auto& [id, entry] : segments.Entries()) {
    Utterance& utterance = dir->utterances.emplace_back();
    utterance.id = id;
    utterance.place = segments.Place(entry);
    const std::vector<std::string_view> fields = segments.Fields(entry);
    utterance.segment = WithPlace(utterance.place, [&] { return Segment::Parse(fields); });
    const KeyedFile::Entry* recording = wav_scp.Find(std::string(fields[0]));
    if (recording == nullptr) {
      Fail("{}: the recording {} is not in {}{}", utterance.place, Quote(fields[0]),
           wav_scp.Path().string(), wav_scp.Advice());
    }
    const auto [number, is_new] = recording_numbers.emplace(recording, dir->recordings.size());
    if (is_new) dir->recordings.push_back(FindAudio(wav_scp, *recording, pipes));
    utterance.recording = number->second;
  }
}

void AddWholeRecordings(const KeyedFile& wav_scp, Pipes pipes, DataDir* dir) {
  for (const auto& [id, entry] : wav_scp.Entries()) {
    Utterance& utterance = dir->utterances.emplace_back();
    utterance.id = id;
    utterance.place = wav_scp.Place(entry);
    utterance.recording = static_cast<int32>(dir->recordings.size());
    dir->recordings.push_back(FindAudio(wav_scp, entry, pipes));
  }
}

/// Those that no segment uses count too.
void GuardRecordings(const KeyedFile& wav_scp) {
  if (!OutputGuard::IsWatching()) return;
  for (const auto& [id, entry] : wav_scp.Entries()) {
    const fs::path path = ScriptLine{id, entry.value, entry.line}.Path();
    WithPlace(wav_scp.Place(entry), [&] {
      OutputGuard::CheckInput(path);
      OutputGuard::CheckInput(wav_scp.Path().parent_path() / path);
    });
  }
}

const KeyedFile::Entry& Lookup(const KeyedFile& file, const Utterance& utterance,
                               const char* what) {
  const KeyedFile::Entry* entry = file.Find(utterance.id);
  if (entry == nullptr) {
    Fail("{}: the utterance {} ({}) has no {}{}", file.Path().string(), Quote(utterance.id),
         utterance.place, what, file.Advice());
  }
  return *entry;
}

}  // namespace

DataDir ReadDataDir(const fs::path& path, Pipes pipes) {
  if (!fs::is_directory(path)) Fail("{}: no such data directory", path.string());
  DataDir dir{path, {}, {}, IsPresent(path / "utt2spk")};
  const KeyedFile wav_scp(path / "wav.scp");
  GuardRecordings(wav_scp);
  const bool has_segments = IsPresent(path / "segments");
  if (has_segments) {
    AddSegments(wav_scp, KeyedFile(path / "segments"), pipes, &dir);
  } else {
    AddWholeRecordings(wav_scp, pipes, &dir);
  }
  if (dir.utterances.empty()) {
    Fail("{}: lists no utterances", (path / (has_segments ? "segments" : "wav.scp")).string());
  }
  for (Utterance& utterance : dir.utterances) utterance.speaker = utterance.id;
  if (dir.has_speakers) {
    const KeyedFile speakers(path / "utt2spk");
    for (Utterance& utterance : dir.utterances) {
      utterance.speaker = speakers.Words(Lookup(speakers, utterance, "speaker"));
    }
  }
  if (IsPresent(path / "utt2label")) {
    const KeyedFile& labels = dir.labels.emplace(path / "utt2label");
    for (const Utterance& utterance : dir.utterances) Lookup(labels, utterance, "label");
  }
  return dir;
}

}  // namespace doppio::detail
