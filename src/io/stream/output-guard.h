/// Keeps a command from replacing a file that it reads.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "io/stream/files.h"
#include "io/stream/specifiers.h"

namespace doppio::detail {

/// A command gives it its outputs before it opens any input. While it lives, every input that the
/// process opens, and every file that a list names, is compared with those by identity. A process
/// has one at a time.
class DOPPIO_INTERNAL OutputGuard {
 public:
  /// Empty names and standard output are passed over. Throws if two are one file.
  explicit OutputGuard(const std::vector<std::string>& paths = {});
  OutputGuard(const OutputGuard&) = delete;
  OutputGuard& operator=(const OutputGuard&) = delete;
  ~OutputGuard();

  /// Adds the files of a wspecifier or a wxfilename.
  void Add(const std::string& name);

  /// For a command that writes the kind of thing that it reads. The output may then replace the
  /// input if both are one archive, one lone file, or one scp file with what that lists.
  void AllowInPlace(const std::string& input, const std::string& output);

  /// Whether an output would replace a file that holds something.
  bool ReplacesData() const { return replaces_data_; }

  /// Whether there is a guard, with an output that exists already and could be an input.
  static bool IsWatching();

  /// These throw if the file is an output.
  static void CheckInput(const std::filesystem::path& path);
  static void CheckInput(const StreamName& name);

 private:
  void AddFile(const std::string& path);
  void Exempt(const std::string& path);

  std::map<FileIdentity, std::string> paths_;
  bool has_existing_ = false;
  bool replaces_data_ = false;
};

}  // namespace doppio::detail
