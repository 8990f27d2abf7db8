/// Writing ViSQOL's results as CSV, and finding which pairs a resumed run may skip.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "doppio/metrics/visqol-files.h"
#include "io/stream/appended-file.h"
#include "metrics/batch/row-origins.h"

namespace doppio::detail {

/// Upstream's results CSV, which grows by a row for each pair.
class DOPPIO_INTERNAL ResultsFile {
 public:
  /// Gives a new file its header. Throws if the file has other columns. A last row with no line end
  /// is removed if it lacks columns, or if its pair is one of those to come.
  /// `settings` is from DescribeSettings.
  ResultsFile(const std::filesystem::path& path, int32 bands, const std::vector<FilePair>& to_come,
              std::string settings);

  /// Takes from the list each pair whose last row came from the same files and options, and returns
  /// their scores. A pair that is listed several times needs as many rows.
  std::vector<double> RemoveFinished(std::vector<FilePair>* pairs);

  void Add(const FilePair& pair, const VisqolResult& result) const;

 private:
  void CheckOrWriteHeader(const std::vector<FilePair>& to_come) const;
  void RepairEnd(const AppendedFile::Lock& lock, const std::vector<FilePair>& to_come) const;

  std::filesystem::path path_;
  std::vector<std::string> columns_;
  AppendedFile file_;
  std::optional<RowOrigins> origins_;
};

}  // namespace doppio::detail
