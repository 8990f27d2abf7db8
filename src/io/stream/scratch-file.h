/// Temporary storage on disk.
#pragma once

#include <filesystem>
#include <span>

#include "doppio/base/types.h"
#include "io/stream/child.h"

namespace doppio::detail {

/// Disk space for data that may not fit in memory. The file has no name, so it goes with the
/// process, however that ends. Several threads may read it at once.
class DOPPIO_INTERNAL ScratchFile {
 public:
  explicit ScratchFile(const std::filesystem::path& dir);

  int64 Size() const { return size_; }

  /// Both return the offset of the values' end.
  template <class T>
  int64 Append(std::span<T> values) {
    return AppendBytes(std::as_bytes(values));
  }
  template <class T>
  int64 Read(int64 offset, std::span<T> values) const {
    return ReadBytes(offset, std::as_writable_bytes(values));
  }

 private:
  int64 AppendBytes(std::span<const std::byte> bytes);
  int64 ReadBytes(int64 offset, std::span<std::byte> bytes) const;

  std::filesystem::path dir_;
  FileDescriptor file_;
  int64 size_ = 0;
};

}  // namespace doppio::detail
