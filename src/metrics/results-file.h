#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "doppio/io/appended-file.h"
#include "doppio/metrics/visqol-files.h"

namespace doppio::detail {

/// Upstream's results CSV, which grows by a row for each pair.
class ResultsFile {
 public:
  /// Gives a new file its header. Throws if the file has other columns. A last row with no line end
  /// is removed if it lacks columns, or if its pair is one of those to come.
  ResultsFile(const std::filesystem::path& path, int32 bands, const std::vector<FilePair>& to_come);

  /// Takes from the list one pair for each of its rows in the file, and returns their scores.
  std::vector<double> RemoveFinished(std::vector<FilePair>* pairs) const;

  void Add(const FilePair& pair, const VisqolResult& result) const;

 private:
  void RepairEnd(const AppendedFile::Lock& lock, const std::vector<FilePair>& to_come) const;

  std::filesystem::path path_;
  std::vector<std::string> columns_;
  AppendedFile file_;
};

}  // namespace doppio::detail
