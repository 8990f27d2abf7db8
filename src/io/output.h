#pragma once

#include <filesystem>
#include <ostream>

#include "doppio/io/child.h"
#include "doppio/io/specifiers.h"

namespace doppio::detail {

/// write(), but a closed pipe or a limit on file sizes gives only an error, and no signal that
/// would end the process.
int64 WriteQuietly(int sink, const void* from, int64 count);

/// A file, standard output, or a command's input. Its stream throws the name and the cause if
/// writing fails. A regular file is written under a temporary name, and replaces the old one only
/// in Close(). Links are followed, since Kaldi's recipes spread archives over disks with them.
class Output : public std::streambuf {
 public:
  /// A `live` file has its name from the start, so that others can read it as it grows. If it is
  /// never closed, it is renamed NAME.partial.
  explicit Output(const StreamName& name, bool live = false);
  ~Output() override;

  std::ostream& Stream() { return stream_; }
  int64 Offset() const { return written_ + (pptr() - pbase()); }

  /// Whether nobody sees it before it is closed.
  bool IsStaged() const { return !target_.empty() && target_ != current_; }

  /// Only a regular file can.
  void Seek(int64 offset);
  void Flush();
  /// Throws if anything was not written, or the command failed.
  void Close();

 protected:
  int_type overflow(int_type c) override;
  std::streamsize xsputn(const char* from, std::streamsize count) override;

 private:
  void OpenFile(const std::filesystem::path& path, bool live);
  void WriteAll(const char* from, int64 count);
  [[noreturn]] void FailWith(std::string_view cause) const;

  std::string label_;
  Descriptor file_;
  std::optional<Child> child_;
  int sink_ = 1;
  std::filesystem::path target_;   ///< until a regular file is closed
  std::filesystem::path current_;  ///< its name meanwhile
  int64 written_ = 0;
  std::string buffer_ = std::string(size_t{64} << 10, '\0');
  std::ostream stream_{this};
};

}  // namespace doppio::detail
