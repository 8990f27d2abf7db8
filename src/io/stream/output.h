/// The one way in which doppio writes files, so that each appears whole or not at all.
#pragma once

#include <filesystem>
#include <list>
#include <ostream>

#include "io/stream/child.h"
#include "io/stream/specifiers.h"

namespace doppio::detail {

/// write(), but a closed pipe or a limit on file sizes gives only an error, and no signal that
/// would end the process.
int64 WriteQuietly(int sink, const void* from, int64 count);

/// A file, standard output, or a command's input. Its stream throws the name and the cause if
/// writing fails. A regular file replaces the old one only in Close(). Until then it has no name,
/// so that a killed process leaves nothing; or, on a file system such as NFS, a temporary one.
/// A forked process can neither write to its copy of an Output, nor harm the file by destroying it.
class DOPPIO_INTERNAL Output : public std::streambuf {
 public:
  enum Mode {
    /// Links are followed, since Kaldi's recipes spread archives over disks with them.
    kPlain,
    /// The file has its name from the start, so that others can read it as it grows. An older one
    /// waits under another name. If it is never closed, it is renamed NAME.partial, and the older
    /// one comes back.
    kLive,
    /// For an experiment's files. They outlast a loss of power, and a link is replaced, since it
    /// may lead to another experiment.
    kDurable,
  };

  explicit Output(const StreamName& name, Mode mode = kPlain);
  ~Output() override;

  std::ostream& Stream() { return stream_; }
  int64 Offset() const { return written_ + (pptr() - pbase()); }

  /// Whether nobody sees it before it is closed.
  bool IsStaged() const { return !target_.empty() && mode_ != kLive; }

  /// Moves the position of the next write. The output must be a regular file.
  void Seek(int64 offset);
  void Flush();
  /// Does the part of Close() that can fail from a full disk or a failed command, but leaves the
  /// old file in place.
  void Finish();
  void Close();

 protected:
  int_type overflow(int_type c) override;
  std::streamsize xsputn(const char* from, std::streamsize count) override;

 private:
  void OpenFile(const std::filesystem::path& path);
  void CopyOverTarget();
  void WriteAll(const char* from, int64 count);
  void Check(bool succeeded) const;
  [[noreturn]] void FailWith(std::string_view cause) const;

  std::string label_;
  Mode mode_;
  FileDescriptor file_;
  std::optional<Child> child_;
  int sink_ = 1;
  std::filesystem::path target_;   ///< until a regular file is closed
  std::filesystem::path beside_;   ///< a path in the folder where it is staged
  std::filesystem::path current_;  ///< its name meanwhile, if it has one
  std::filesystem::path older_;    ///< where the file that a live one replaces is waiting
  Maker maker_;
  int64 written_ = 0;
  bool is_finished_ = false;
  std::string buffer_ = std::string(size_t{64} << 10, '\0');
  std::ostream stream_{this};
};

/// Files of which none replaces an older one until all have been written.
class DOPPIO_INTERNAL OutputSet {
 public:
  explicit OutputSet(Output::Mode mode = Output::kPlain) : mode_(mode) {}

  /// "-" is standard output.
  Output* Open(const std::string& path);
  void Add(const std::string& path, std::string_view contents) { Open(path)->Stream() << contents; }
  void Finish();
  void Close();

 private:
  Output::Mode mode_;
  std::list<Output> outputs_;
};

DOPPIO_INTERNAL void WriteWholeFile(const std::string& path, std::string_view contents,
                                    Output::Mode mode = Output::kPlain);

}  // namespace doppio::detail
