/// Appending to a results file that other processes may be writing too.
#pragma once

#include <filesystem>
#include <string_view>

#include "doppio/base/types.h"

namespace doppio::detail {

/// A file that grows by whole records, from one process or several. It is made if it does not
/// exist.
class DOPPIO_INTERNAL AppendedFile {
 public:
  explicit AppendedFile(const std::filesystem::path& path);
  AppendedFile(const AppendedFile&) = delete;
  AppendedFile& operator=(const AppendedFile&) = delete;
  ~AppendedFile();

  /// Keeps other processes out while it lives, where the file system has locks.
  class Lock {
   public:
    explicit Lock(const AppendedFile& file);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

   private:
    int descriptor_;
  };

  /// If the record cannot be written whole, the file is left as it was, and this throws.
  void Append(const Lock& lock, std::string_view record) const;
  void Append(std::string_view record) const { Append(Lock(*this), record); }

  /// 0 for a pipe or a device.
  int64 Size(const Lock& lock) const;
  void Truncate(const Lock& lock, int64 size) const;

 private:
  [[noreturn]] void FailToWrite(int error) const;

  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace doppio::detail
