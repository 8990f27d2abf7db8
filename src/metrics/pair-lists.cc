#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include "doppio/base/check.h"
#include "doppio/base/text.h"
#include "doppio/io/audio.h"
#include "doppio/io/csv.h"
#include "doppio/io/files.h"
#include "doppio/io/text-file.h"
#include "doppio/metrics/visqol-files.h"

namespace doppio {
namespace {

namespace fs = std::filesystem;
using detail::CsvReader;
using detail::CsvRow;
using detail::Fail;

constexpr size_t kMaxListBytes = size_t{1} << 30;

bool HasAudioExtension(const fs::path& path) {
  static const std::set<std::string> kUsual{".aac",  ".aif", ".aifc", ".aiff", ".au",  ".caf",
                                            ".flac", ".m4a", ".mp3",  ".oga",  ".ogg", ".opus",
                                            ".rf64", ".sph", ".w64",  ".wav"};
  return kUsual.contains(detail::LowerCase(path.extension().string()));
}

bool NamesAFile(const std::string& field) {
  std::error_code ignored;
  return HasAudioExtension(field) ||
         (fs::exists(field, ignored) && !fs::is_directory(field, ignored));
}

/// The one that splits the most of the first rows.
char ChooseSeparator(const std::string& text, const std::string& name) {
  char best = ',';
  int most = 0;
  for (const char separator : {',', ';', '\t', '|'}) {
    std::istringstream in(text.substr(0, 1 << 16));
    CsvReader reader(&in, name, separator);
    int split = 0;
    for (CsvRow row; reader.Next(&row);) split += row.fields.size() > 1;
    if (split > most) best = separator;
    most = std::max(most, split);
  }
  return best;
}

struct PairColumns {
  size_t reference = 0;
  size_t degraded = 1;
};

/// If the row is a header that names both.
std::optional<PairColumns> NamedColumns(const CsvRow& row) {
  const auto find = [&](std::string_view word) -> size_t {
    for (const std::string_view ending : {"", "_file", "_filepath", "_path"}) {
      const auto found =
          std::ranges::find(row.fields, std::string(word).append(ending), detail::LowerCase);
      if (found != row.fields.end()) return found - row.fields.begin();
    }
    return row.fields.size();
  };
  const PairColumns columns{find("reference"), find("degraded")};
  if (std::max(columns.reference, columns.degraded) == row.fields.size()) return std::nullopt;
  return columns;
}

bool IsAudio(const fs::path& path) {
  try {
    return HasAudioExtension(path) || ReadSampleRate(path) > 0;
  } catch (const Error&) {
    return false;
  }
}

/// Relative to the folder. Hidden files and folders are left out.
std::set<fs::path> AudioUnder(const fs::path& folder) try {
  std::set<fs::path> names;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink);
  for (; entry != fs::end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if ((entry->is_regular_file() || !entry->exists()) && IsAudio(*entry)) {
      names.insert(entry->path().lexically_relative(folder));
    }
  }
  if (names.empty()) Fail("{}: has no audio files", folder.string());
  return names;
} catch (const fs::filesystem_error& error) {
  Fail("{}: {}", (error.path1().empty() ? folder : error.path1()).string(), error.code().message());
}

}  // namespace

std::vector<FilePair> ReadPairList(const fs::path& path) {
  std::string text = detail::ReadWholeFile(path, kMaxListBytes);
  const char separator = ChooseSeparator(text, path.string());
  std::istringstream in(std::move(text));
  CsvReader reader(&in, path.string(), separator);
  std::vector<FilePair> pairs;
  PairColumns columns;
  bool past_header = false;
  bool surely_pairs = false;
  for (CsvRow row; reader.Next(&row);) {
    const std::string place = detail::PlaceOf(path, row.line);
    if (row.open_quote) Fail("{}: a quote is not closed", place);
    std::error_code ignored;
    if (row.fields[0].starts_with('#') && !fs::exists(row.fields[0], ignored)) continue;
    if (const std::optional<PairColumns> named = NamedColumns(row)) {
      if (!surely_pairs) pairs.clear();  // They were titles.
      columns = *named;
      past_header = surely_pairs = true;
      continue;
    }
    surely_pairs = surely_pairs || std::ranges::any_of(row.fields, NamesAFile);
    if (!surely_pairs &&
        !past_header) {  // A title has one field, and a header in other words more.
      past_header = std::ranges::count_if(row.fields, std::not_fn(&std::string::empty)) > 1;
      continue;
    }
    row.fields.resize(std::max({row.fields.size(), columns.reference + 1, columns.degraded + 1}));
    FilePair& pair =
        pairs.emplace_back(FilePair{row.fields[columns.reference], row.fields[columns.degraded]});
    if (pair.reference.empty() || pair.degraded.empty()) {
      pair.error = fmt::format("{}: needs two paths, with {} between them", place,
                               separator == ',' ? "a comma" : detail::Quote({&separator, 1}));
    }
  }
  if (pairs.empty()) Fail("{}: lists no pairs of audio files", path.string());
  return pairs;
}

std::vector<FilePair> PairFolders(const fs::path& references, const fs::path& degraded) {
  const std::set<fs::path> reference_names = AudioUnder(references);
  std::multimap<fs::path, fs::path> by_stem;
  for (const fs::path& name : reference_names)
    by_stem.emplace(fs::path(name).replace_extension(), name);
  std::set<fs::path> unused = reference_names;
  std::vector<FilePair> pairs;
  for (const fs::path& name : AudioUnder(degraded)) {
    const fs::path stem = fs::path(name).replace_extension();
    const size_t count = reference_names.contains(name) ? 1 : by_stem.count(stem);
    const fs::path& partner =
        reference_names.contains(name) || count != 1 ? name : by_stem.find(stem)->second;
    pairs.push_back({references / partner, degraded / name});
    unused.erase(partner);
    if (count != 1) {
      pairs.back().error = count == 0
                               ? "there is no reference of that name"
                               : "several references differ from its name only in their extensions";
    }
  }
  for (const fs::path& name : unused) {
    pairs.push_back({references / name, degraded / name, "there is no degraded file of that name"});
  }
  return pairs;
}

}  // namespace doppio
