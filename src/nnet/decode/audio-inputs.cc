#include "nnet/decode/audio-inputs.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "io/stream/output-guard.h"

namespace doppio::detail {
namespace {

namespace fs = std::filesystem;

bool IsHidden(const fs::path& path) { return path.filename().string().starts_with('.'); }

bool IsNamedAsAudio(const fs::path& path) {
  static const std::set<std::string> kExtensions = {
      ".aac", ".aif", ".aifc", ".aiff", ".au",  ".caf",  ".flac", ".m4a", ".m4b", ".mka", ".mkv",
      ".mov", ".mp3", ".mp4",  ".oga",  ".ogg", ".opus", ".rf64", ".sph", ".w64", ".wav", ".webm"};
  return kExtensions.contains(LowerCase(path.extension().string()));
}

std::vector<fs::path> AudioFilesIn(const fs::path& folder) try {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder); entry != end(entry); ++entry) {
    if (IsHidden(*entry)) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory() && IsNamedAsAudio(*entry)) {
      files.push_back(*entry);
    }
  }
  if (files.empty()) Fail("{}: has neither wav.scp nor any audio file", folder.string());
  std::ranges::sort(files);
  return files;
} catch (const fs::filesystem_error& error) {
  Fail("cannot list {}: {}", folder.string(), error.what());
}

std::string AsKey(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return kWhitespace.find(c) != std::string_view::npos; }, '_');
  return name;
}

}  // namespace

DataDir ListAudioInputs(const std::vector<fs::path>& inputs, Pipes pipes) {
  DataDir all{{}, {}, {}, /*has_speakers=*/true};
  std::vector<size_t> files;  // among the utterances
  const auto add_file = [&](const fs::path& path, fs::path name) {
    all.has_speakers = false;
    files.push_back(all.utterances.size());
    all.utterances.push_back(
        {AsKey(name.replace_extension()), static_cast<int32>(all.recordings.size()), {}, {}, path});
    OutputGuard::CheckInput(all.recordings.emplace_back(FileOrStandard(path)));
  };
  for (const fs::path& input : inputs) {
    if (!fs::is_directory(input)) {
      if (input != "-" && !fs::exists(input)) Fail("{}: no such file or folder", input.string());
      add_file(input, input.filename());
    } else if (FindList(input, "wav.scp")) {
      DataDir dir = ReadDataDir(input, pipes, DataDir::kNone);
      for (Utterance& utterance : dir.utterances) {
        utterance.recording += static_cast<int32>(all.recordings.size());
        all.utterances.push_back(std::move(utterance));
      }
      all.recordings.insert(all.recordings.end(), dir.recordings.begin(), dir.recordings.end());
      all.has_speakers = all.has_speakers && dir.has_speakers;
    } else {
      for (const fs::path& file : AudioFilesIn(input))
        add_file(file, file.lexically_relative(input));
    }
  }
  std::map<std::string, int32> uses;
  for (const Utterance& utterance : all.utterances) ++uses[utterance.id];
  for (const size_t i : files) {
    Utterance& file = all.utterances[i];
    if (uses[file.id] > 1) file.id = AsKey(file.location);
  }
  std::map<std::string_view, const Utterance*> seen;
  for (const Utterance& utterance : all.utterances) {
    const auto [first, is_new] = seen.emplace(utterance.id, &utterance);
    if (is_new) continue;
    Fail("{}: the key {} is also that of {}", utterance.location, Quote(utterance.id),
         first->second->location);
  }
  return all;
}

}  // namespace doppio::detail
