#include "metrics/batch/results-file.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/check.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "io/text/delimited.h"

namespace doppio::detail {
namespace {

std::vector<std::string> ColumnsFor(int32 bands) {
  std::vector<std::string> columns{"reference", "degraded", "moslqo"};
  for (const char* family : {"fvnsim", "fvnsim10_", "fstdnsim", "fvdegenergy"}) {
    for (int32 b = 0; b < bands; ++b) columns.push_back(family + std::to_string(b));
  }
  return columns;
}

/// With "./" in front if a spreadsheet could take it for a formula. It still names the same file.
std::string Harmless(const std::string& path) {
  return path.find_first_of("=+-@ \t\r\n") == 0 ? "./" + path : path;
}

using Key = std::pair<std::string, std::string>;

Key KeyOf(const FilePair& pair) { return {Harmless(pair.reference), Harmless(pair.degraded)}; }
Key KeyOf(const Row& row) { return {Harmless(row.fields[0]), Harmless(row.fields[1])}; }

/// Reads the rows that hold something, even one that is cut short.
class ResultRows {
 public:
  explicit ResultRows(const std::filesystem::path& path) : input_(path) {
    if (!input_.BytesLeft()) Fail("{}: rows cannot be added to a gzipped file", path.string());
  }

  bool Next(Row* row) {
    for (Line line; lines_.NextLine(&line);) {
      SplitRow(line, ',', form_, &lines_, row);
      if (row->Width() > 0) return true;
    }
    return false;
  }

 private:
  Input input_;
  LineReader lines_{&input_, LineReader::kBytes};
  TableForm form_;
};

}  // namespace

ResultsFile::ResultsFile(const std::filesystem::path& path, int32 bands,
                         const std::vector<FilePair>& to_come, std::string settings)
    : path_(path), columns_(ColumnsFor(bands)), file_(path) {
  CheckOrWriteHeader(to_come);
  origins_.emplace(path, std::move(settings), to_come);
}

void ResultsFile::CheckOrWriteHeader(const std::vector<FilePair>& to_come) const {
  const std::string header = fmt::format("{}\n", fmt::join(columns_, ","));
  const AppendedFile::Lock lock(file_);
  const bool is_file = file_.Size(lock) > 0 && path_ != "/dev/stdout";
  if (is_file && file_.Size(lock) < std::ssize(header) &&
      header.starts_with(ReadWholeFile(path_, header.size()))) {
    file_.Truncate(lock, 0);  // The run that began it was killed.
  }
  if (!is_file || file_.Size(lock) == 0) {
    file_.Append(lock, header);
    return;
  }
  Row row;
  if (!ResultRows(path_).Next(&row)) {
    file_.Append(lock, header);
    return;
  }
  std::ranges::transform(row.fields, row.fields.begin(), LowerCase);
  if (row.fields != columns_) {
    Fail(
        "{}: is not the header of this mode's results, which has {} columns with commas between "
        "them; name another file",
        LocationOf(path_, row.line), columns_.size());
  }
  RepairEnd(lock, to_come);
}

void ResultsFile::RepairEnd(const AppendedFile::Lock& lock,
                            const std::vector<FilePair>& to_come) const {
  if (Input({StreamName::kFile, path_, file_.Size(lock) - 1}).sgetc() == '\n') return;
  ResultRows reader(path_);
  Row header, last;
  reader.Next(&header);
  for (Row row; reader.Next(&row);) last = std::move(row);
  const auto is_last = [&](const FilePair& pair) { return KeyOf(pair) == KeyOf(last); };
  if (last.fields.empty() || (last.ended && last.fault == nullptr) ||
      (last.fields.size() >= columns_.size() && std::ranges::none_of(to_come, is_last))) {
    return file_.Append(lock, "\n");
  }
  file_.Truncate(lock, last.offset);
  Warn(fmt::format("{}: removed a row that was cut short", LocationOf(path_, last.line)));
}

std::vector<double> ResultsFile::RemoveFinished(std::vector<FilePair>* pairs) {
  std::map<Key, std::vector<std::string>> rows;  // The scores of each pair, oldest first.
  if (const AppendedFile::Lock lock(file_); file_.Size(lock) > 0) {
    ResultRows reader(path_);
    Row row;
    for (reader.Next(&row); reader.Next(&row);) {
      if (row.fields.size() != columns_.size()) {
        Warn(fmt::format("{}: has {} columns, not {}, and does not count",
                         LocationOf(path_, row.line), row.fields.size(), columns_.size()));
      } else {
        rows[KeyOf(row)].push_back(row.fields[2]);
      }
    }
  }
  origins_.value().Read();
  std::vector<double> scores;
  int64 outdated = 0;
  std::erase_if(*pairs, [&](const FilePair& pair) {
    std::vector<std::string>& own = rows[KeyOf(pair)];
    if (own.empty()) return false;
    if (!origins_.value().Has(pair, own.back())) {
      ++outdated;
      return false;
    }
    scores.push_back(ToNumber<double>(own.back()));
    own.pop_back();
    return true;
  });
  if (outdated > 0) {
    Warn(fmt::format(
        "{}: the rows of {} pairs are not known to come from these files and flags, so they are "
        "scored again; a pair's last row is the one that counts",
        path_.string(), outdated));
  }
  return scores;
}

void ResultsFile::Add(const FilePair& pair, const VisqolResult& result) const {
  const std::string score = fmt::format("{:.9g}", result.moslqo);
  origins_.value().Add(pair,
                       score);  // This comes first, so that no row is ever without its origin.
  file_.Append(fmt::format("{},{},{},{:.9g},{:.9g},{:.9g},{:.9g}\n",
                           CsvField(Harmless(pair.reference)), CsvField(Harmless(pair.degraded)),
                           score, fmt::join(result.fvnsim, ","), fmt::join(result.fvnsim10, ","),
                           fmt::join(result.fstdnsim, ","), fmt::join(result.fvdegenergy, ",")));
}

}  // namespace doppio::detail
