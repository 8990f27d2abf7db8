#include "io/text/keyed-file.h"

#include <algorithm>
#include <set>
#include <span>

#include "base/text.h"

namespace doppio::detail {
namespace {

/// Such as "utterance", "utt_id" or "File name".
bool NamesAColumn(std::string_view field) {
  static const std::set<std::string> kNames{
      "",         "audio", "category",   "class",        "file",      "key",
      "label",    "rec",   "reco",       "seg",          "spk",       "recording",
      "speaker",  "wav",   "target",     "utt",          "utterance", "segment",
      "sentence", "text",  "transcript", "transcription"};
  std::string name = BareName(field);
  if (name.empty()) return false;
  for (const std::string_view ending : {"id", "name", "path"}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  return kNames.contains(name);
}

/// For each column of the header: 0 if it is the key, or else its value's number from 1. Empty
/// unless the names settle that for all.
std::vector<size_t> NamedOrder(const Row& header, const KeyedFile::ValueNames& values) {
  std::vector<size_t> order;
  for (const std::string& field : std::span(header.fields).first(header.Width())) {
    const std::string name = BareName(field);
    const auto value = std::ranges::find_if(values, [&](std::string_view words) {
      return std::ranges::any_of(
          Split(words), [&](auto word) { return name.starts_with(word) || name.ends_with(word); });
    });
    if (value == values.end() && !NamesAColumn(field)) return {};
    order.push_back(value == values.end() ? 0 : value - values.begin() + 1);
  }
  const bool is_settled = std::set(order.begin(), order.end()).size() == order.size() &&
                          std::ranges::all_of(order, [&](size_t i) { return i < order.size(); });
  return is_settled ? order : std::vector<size_t>();
}

}  // namespace

KeyedFile::KeyedFile(std::filesystem::path path, const ValueNames& values,
                     const std::function<TableForm::Look(const Row&)>& look, bool is_free_text)
    : path_(std::move(path)) {
  const bool has_one_value = values.size() == 1;
  TableForm form{";,| ", [&](const Row& row) {
                   if (row.Width() < 2 && !is_free_text) return TableForm::kOther;
                   if (row.Width() == 0) return TableForm::kOther;
                   if (!has_one_value && !NamedOrder(row, values).empty())
                     return TableForm::kHeader;
                   const TableForm::Look own =
                       Split(row.fields[0]).size() == 1 ? look(row) : TableForm::kOther;
                   const bool has_names =
                       row.Width() > 1 && NamesAColumn(row.fields[0]) &&
                       NamesAColumn(row.fields[1].substr(row.fields[1].rfind('\t') + 1));
                   return has_names && own != TableForm::kData ? TableForm::kHeader : own;
                 }};
  if (has_one_value) form.most_words = 2;
  form.has_bare_quotes = is_free_text;
  Input input(path_);
  LineReader lines(&input, LineReader::kUtf8);
  DelimitedReader table(&lines, form);
  const Row& header = table.Header();
  if (!has_one_value && header.Width() > 3 && BareName(header.fields[3]).starts_with("dur")) {
    Fail("{}: column 4 is a duration, but must be the time of the end", table.Location(header));
  }
  const std::vector<size_t> order = NamedOrder(header, values);
  for (Row row; table.Next(&row);) {
    if (!std::ranges::is_sorted(order)) {
      row.fields.resize(std::max(row.fields.size(), order.size()));
      const std::vector<std::string> fields = row.fields;
      for (size_t i = 0; i < order.size(); ++i) row.fields[order[i]] = fields[i];
    }
    row.fields.resize(std::max<size_t>(row.Width(), is_free_text ? 2 : 0));
    // Where spreadsheets separate by semicolons, the times have decimal commas.
    for (size_t i = 2; i < row.fields.size() && table.Separator() == ';'; ++i)
      std::ranges::replace(row.fields[i], ',', '.');
    if (row.fields.size() < 2 || row.fields[0].empty()) {
      Fail("{}: expected a key and a value, but found {}", table.Location(row),
           Quote(row.fields.back()));
    }
    if (has_one_value && row.fields.size() > 2) Fail("{}", table.DescribeExtraField(row, 2));
    const auto [where, is_new] = entries_.emplace(
        Normalized(row.fields[0]),
        Entry{row.fields[0], {row.fields.begin() + 1, row.fields.end()}, row.line});
    if (!is_new) {
      Fail("{}: {} is on line {} too", table.Location(row), Quote(where->first),
           where->second.line);
    }
  }
}

KeyedFile KeyedFile::OfRecordings(const std::filesystem::path& path) {
  return {path, {"path"}, [&](const Row& row) {
            const std::string& name = row.fields[1];
            std::error_code ignored;
            if (name.ends_with('|') || std::filesystem::is_regular_file(name, ignored) ||
                std::filesystem::is_regular_file(path.parent_path() / name, ignored))
              return TableForm::kData;
            return name.find_first_of("./") == name.npos ? TableForm::kOther
                                                         : TableForm::kMayBeData;
          }};
}

KeyedFile KeyedFile::OfSegments(const std::filesystem::path& path) {
  return {path, {"rec", "start begin", "end stop", "chan"}, [](const Row& row) {
            const bool has_time =
                row.Width() > 2 && row.fields[2].find_first_of("0123456789.-") == 0;
            return has_time ? TableForm::kData : TableForm::kOther;
          }};
}

KeyedFile KeyedFile::OfNames(const std::filesystem::path& path, const KeyedFile* utterances) {
  KeyedFile file(path, {"label class category target speaker spk"}, [&](const Row& row) {
    const bool is_known = utterances != nullptr && utterances->Find(row.fields[0]) != nullptr;
    return is_known ? TableForm::kData : TableForm::kMayBeData;
  });
  for (auto& [key, entry] : file.entries_) {
    std::string& name = entry.values[0];
    if (const size_t tab = name.find('\t'); tab != name.npos) {
      Fail("{}: has {} in column 3, but should have only 2 columns", file.Location(entry),
           Quote(Trim(name.substr(tab))));
    }
    name = NormalizedWords(name);
  }
  return file;
}

KeyedFile KeyedFile::OfTranscripts(const std::filesystem::path& path, const KeyedFile& utterances) {
  const auto look = [&](const Row& row) {
    if (utterances.Find(row.fields[0]) != nullptr) return TableForm::kData;
    return row.Width() > 1 ? TableForm::kMayBeData : TableForm::kOther;
  };
  KeyedFile file(path, {"text transcript transcription sentence"}, look, /*is_free_text=*/true);
  for (auto& [key, entry] : file.entries_) {
    if (WithPlainSpaces(key) != key && utterances.Find(key) == nullptr) {
      Fail("{}: the key {} holds a no-break space or the like; put a plain space after it",
           file.Location(entry), Quote(key));
    }
    entry.values[0] = NormalizedWords(WithPlainSpaces(entry.values[0]));
  }
  return file;
}

const KeyedFile::Entry* KeyedFile::Find(const std::string& key) const {
  const auto found = entries_.find(Normalized(key));
  return found == entries_.end() ? nullptr : &found->second;
}

}  // namespace doppio::detail
