#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/check.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "doppio/io/audio.h"
#include "doppio/metrics/visqol-files.h"
#include "io/text/delimited.h"

namespace doppio {
namespace {

namespace fs = std::filesystem;
using detail::Fail;
using detail::Row;
using detail::TableForm;

constexpr int64 kMaxListBytes = int64{1} << 30;

bool HasAudioExtension(const fs::path& path) {
  static const std::set<std::string> kUsual{".3gp", ".aac", ".aif",  ".aifc", ".aiff", ".amr",
                                            ".au",  ".caf", ".flac", ".m4a",  ".mka",  ".mp3",
                                            ".mp4", ".oga", ".ogg",  ".opus", ".rf64", ".sph",
                                            ".w64", ".wav", ".weba", ".webm", ".wma",  ".wv"};
  return kUsual.contains(detail::LowerCase(path.extension().string()));
}

bool NamesAFile(const std::string& field) {
  std::error_code ignored;
  return HasAudioExtension(field) ||
         (fs::exists(field, ignored) && !fs::is_directory(field, ignored));
}

struct PairColumns {
  size_t reference = 0;
  size_t degraded = 1;
};

/// If the row is a header that names both.
std::optional<PairColumns> NamedColumns(const Row& row) {
  const auto find = [&](std::string_view word) -> size_t {
    for (const std::string_view ending : {"", "file", "filepath", "path"}) {
      const auto found =
          std::ranges::find(row.fields, std::string(word).append(ending), detail::BareName);
      if (found != row.fields.end()) return found - row.fields.begin();
    }
    return row.fields.size();
  };
  const PairColumns columns{find("reference"), find("degraded")};
  if (std::max(columns.reference, columns.degraded) == row.fields.size()) return std::nullopt;
  return columns;
}

TableForm::Look LookOfPair(const Row& row) {
  if (NamedColumns(row)) return TableForm::kHeader;
  if (std::ranges::none_of(row.fields, NamesAFile)) return TableForm::kOther;
  return row.Width() > 1 ? TableForm::kData : TableForm::kMayBeData;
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
  detail::Input input(detail::FileOrStandard(path));
  detail::LineReader lines(&input, detail::LineReader::kUtf8);
  detail::DelimitedReader table(&lines, {",;\t|", LookOfPair, [](const Row& row) {
                                           std::error_code ignored;
                                           return fs::exists(row.fields[0], ignored);
                                         }});
  PairColumns columns = NamedColumns(table.Header()).value_or(PairColumns());
  size_t width = table.Header().fields.size();
  std::vector<FilePair> pairs;
  for (Row row; table.Next(&row);) {
    if (row.offset > kMaxListBytes) Fail("{}: is longer than the limit of 1 GiB", input.Name());
    if (const std::optional<PairColumns> named = NamedColumns(row)) {  // Of a list joined to it.
      columns = *named, width = row.fields.size();
      continue;
    }
    if (width == 0 && row.Width() > 2) {
      detail::Warn(fmt::format("{}: has {} columns and no header; using the first two",
                               table.Location(row), row.Width()));
    }
    if (width == 0) width = std::max<size_t>(row.Width(), 2);
    row.fields.resize(std::max({row.fields.size(), columns.reference + 1, columns.degraded + 1}));
    FilePair& pair =
        pairs.emplace_back(FilePair{row.fields[columns.reference], row.fields[columns.degraded]});
    if (row.Width() > width) pair.error = table.DescribeExtraField(row, width);
    if (pair.reference.empty() || pair.degraded.empty()) {
      const char separator = table.Separator();
      pair.error = fmt::format("{}: needs two paths, with {} between them", table.Location(row),
                               separator == ',' ? "a comma" : detail::Quote({&separator, 1}));
    }
  }
  if (pairs.empty()) Fail("{}: lists no pairs of audio files", input.Name());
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
