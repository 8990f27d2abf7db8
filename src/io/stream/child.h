/// Child processes for the commands in pipes, and the file descriptors that lead to them.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <string>
#include <utility>
#include <vector>

#include "doppio/base/export.h"

namespace doppio::detail {

/// Owns a file descriptor.
class DOPPIO_INTERNAL FileDescriptor {
 public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor() { Close(); }

  int Number() const { return number_; }
  /// Returns errno, or 0.
  int Close();

 private:
  int number_;
};

/// The process that made an object. A forked one has a copy of the object, but shares its files.
class Maker {
 public:
  bool IsThisProcess() const { return getpid() == process_; }
  /// Throws unless this is that process. The message leaves out the object's name.
  void Check() const;

 private:
  pid_t process_ = getpid();
};

/// A running program, with a pipe from its standard output or to its standard input.
class Child {
 public:
  enum Direction { kRead, kFeed };

  Child(const std::vector<std::string>& words, Direction direction);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { Wait(); }

  int Pipe() const { return pipe_.Number(); }

  /// Closes the pipe and waits. Returns how it failed, such as "exited with status 2", or "".
  std::string Wait();
  /// After Wait: the status in the form that pclose gives, or -1 if it is not known.
  int Status() const { return status_; }

 private:
  FileDescriptor pipe_;
  FileDescriptor report_;  ///< brings the exit status, if the system would throw that away
  Maker maker_;
  pid_t process_ = 0;
  int status_ = -1;
};

}  // namespace doppio::detail
