#pragma once

#include <istream>

#include "doppio/base/io-funcs.h"
#include "doppio/io/child.h"
#include "doppio/io/specifiers.h"

namespace doppio::detail {

/// A file, standard input, or a command's output. Its stream throws if reading fails, and on
/// reaching the end of a command that failed. Those messages leave out the name.
class Input : public MeasuredBuffer {
 public:
  explicit Input(const StreamName& name);

  std::istream& Stream() { return stream_; }
  /// For messages.
  const std::string& Name() const { return label_; }
  int64 Offset() const { return end_offset_ - (egptr() - gptr()); }
  /// Known for a regular file, which can also be sought in.
  std::optional<int64> BytesLeft() const override;

  void Seek(int64 offset);

  /// The byte that lies `ahead` of the next, a few at most, or EOF.
  int Peek(int64 ahead);

  /// Lets a command run to its end, to learn whether it failed. Without this one that is cut off
  /// is no error.
  void Finish();

 protected:
  int_type underflow() override;
  std::streamsize xsgetn(char* to, std::streamsize count) override;

 private:
  int64 ReadSome(char* to, int64 count);

  std::string label_;
  Descriptor file_;
  std::optional<Child> child_;
  Maker maker_;
  int source_ = 0;
  bool is_regular_ = false;
  int64 end_offset_ = 0;  ///< of what is in the buffer
  std::string buffer_ = std::string(size_t{32} << 10, '\0');
  std::istream stream_{this};
};

}  // namespace doppio::detail
