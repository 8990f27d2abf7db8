#include "io/text/data-dir.h"

#include <map>

#include "base/check.h"
#include "base/text.h"
#include "io/stream/files.h"
#include "io/stream/output-guard.h"
#include "io/table/script.h"

namespace doppio::detail {
namespace {

namespace fs = std::filesystem;

StreamName FindAudio(const KeyedFile& wav_scp, const KeyedFile::Entry& entry, Pipes pipes) {
  return WithLocation(wav_scp.Location(entry), [&] {
    CheckListedName(entry.values[0], pipes);
    StreamName name = ParseInputName(entry.values[0], pipes);
    if (name.kind == StreamName::kFile)
      name.text = FindFile(name.text, wav_scp.Path().parent_path());
    return name;
  });
}

void AddSegments(const KeyedFile& wav_scp, const KeyedFile& segments, Pipes pipes, DataDir* dir) {
  std::map<const KeyedFile::Entry*, int32> recording_numbers;
  for (const auto& [id, entry] : segments.Entries()) {
    Utterance& utterance = dir->utterances.emplace_back();
    utterance.id = entry.key;
    utterance.location = segments.Location(entry);
    const std::vector<std::string_view> fields(entry.values.begin(), entry.values.end());
    utterance.segment = WithLocation(utterance.location, [&] { return Segment::Parse(fields); });
    const KeyedFile::Entry* recording = wav_scp.Find(std::string(fields[0]));
    if (recording == nullptr) {
      Fail("{}: the recording {} is not in {}", utterance.location, Quote(fields[0]),
           wav_scp.Path().string());
    }
    const auto [number, is_new] = recording_numbers.emplace(recording, dir->recordings.size());
    if (is_new) dir->recordings.push_back(FindAudio(wav_scp, *recording, pipes));
    utterance.recording = number->second;
  }
}

void AddWholeRecordings(const KeyedFile& wav_scp, Pipes pipes, DataDir* dir) {
  for (const auto& [id, entry] : wav_scp.Entries()) {
    Utterance& utterance = dir->utterances.emplace_back();
    utterance.id = entry.key;
    utterance.location = wav_scp.Location(entry);
    utterance.recording = static_cast<int32>(dir->recordings.size());
    dir->recordings.push_back(FindAudio(wav_scp, entry, pipes));
  }
}

/// Those that no segment uses count too.
void GuardRecordings(const KeyedFile& wav_scp) {
  if (!OutputGuard::IsWatching()) return;
  for (const auto& [id, entry] : wav_scp.Entries()) {
    const fs::path path = ScriptLine{id, entry.values[0], entry.line}.Path();
    WithLocation(wav_scp.Location(entry), [&] {
      OutputGuard::CheckInput(path);
      OutputGuard::CheckInput(wav_scp.Path().parent_path() / path);
    });
  }
}

const KeyedFile::Entry& Lookup(const KeyedFile& file, const Utterance& utterance,
                               const char* what) {
  const KeyedFile::Entry* entry = file.Find(utterance.id);
  if (entry == nullptr) {
    Fail("{}: the utterance {} ({}) has no {}", file.Path().string(), Quote(utterance.id),
         utterance.location, what);
  }
  return *entry;
}

}  // namespace

std::optional<fs::path> FindList(const fs::path& dir, const std::string& name) {
  for (const fs::path& path : {dir / name, dir / (name + ".gz")}) {
    // A broken link counts, so that it is reported and not taken for a file left out.
    if (fs::exists(path) || fs::is_symlink(path)) return path;
  }
  return std::nullopt;
}

DataDir ReadDataDir(const fs::path& path, Pipes pipes, DataDir::Targets targets) {
  if (!fs::is_directory(path)) Fail("{}: no such data directory", path.string());
  DataDir dir{path, {}, {}};
  const auto wav_scp =
      KeyedFile::OfRecordings(FindList(path, "wav.scp").value_or(path / "wav.scp"));
  GuardRecordings(wav_scp);
  std::optional<KeyedFile> segments;
  if (const auto list = FindList(path, "segments")) segments = KeyedFile::OfSegments(*list);
  segments ? AddSegments(wav_scp, *segments, pipes, &dir)
           : AddWholeRecordings(wav_scp, pipes, &dir);
  const KeyedFile& utterances = segments ? *segments : wav_scp;
  if (dir.utterances.empty()) Fail("{}: lists no utterances", utterances.Path().string());
  for (Utterance& utterance : dir.utterances) utterance.speaker = utterance.id;
  if (const auto list = FindList(path, "utt2spk")) {
    dir.has_speakers = true;
    const auto speakers = KeyedFile::OfNames(*list, &utterances);
    for (Utterance& utterance : dir.utterances) {
      utterance.speaker = Lookup(speakers, utterance, "speaker").values[0];
    }
  }
  if (targets == DataDir::kTranscripts) {
    const auto list = FindList(path, "text");
    if (!list) {
      Fail("{}: no such file; it needs a line 'utterance words' for each utterance",
           (path / "text").string());
    }
    const auto text = KeyedFile::OfTranscripts(*list, utterances);
    for (Utterance& utterance : dir.utterances) {
      utterance.text = Lookup(text, utterance, "transcript").values[0];
    }
  }
  if (const auto list = FindList(path, "utt2label"); list && targets == DataDir::kLabels) {
    const KeyedFile& labels = dir.labels.emplace(KeyedFile::OfNames(*list, &utterances));
    for (const Utterance& utterance : dir.utterances) Lookup(labels, utterance, "label");
  }
  return dir;
}

}  // namespace doppio::detail
