#pragma once

#include <sys/types.h>

#include <string>
#include <utility>
#include <vector>

namespace doppio::detail {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { Close(); }

  int Number() const { return number_; }
  /// Returns errno, or 0.
  int Close();

 private:
  int number_;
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

 private:
  Descriptor pipe_;
  pid_t process_ = 0;
};

}  // namespace doppio::detail
