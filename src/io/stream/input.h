/// The one way in which doppio reads bytes.
#pragma once

#include <filesystem>
#include <istream>
#include <memory>

#include "base/check.h"
#include "doppio/base/io-funcs.h"
#include "io/stream/child.h"
#include "io/stream/file-format.h"
#include "io/stream/specifiers.h"

namespace doppio::detail {

class Gunzip;

/// A file, standard input, a command's output, or bytes in memory. Unless it is opened at an
/// offset, gzip is unpacked and a byte-order mark is passed over. Its stream throws if reading
/// fails, and on reaching the end of a command that failed. Those messages leave out the name.
class DOPPIO_INTERNAL Input : public MeasuredBuffer {
 public:
  explicit Input(const StreamName& name);
  explicit Input(const std::filesystem::path& file) : Input({StreamName::kFile, file}) {}
  Input(std::string name, std::string bytes);
  Input(std::string name, std::istream* stream);
  ~Input() override;

  std::istream& Stream() { return stream_; }
  /// For messages.
  const std::string& Name() const { return label_; }
  int64 Offset() const { return end_offset_ - (egptr() - gptr()); }
  /// The bytes that are left. They are known for memory, and for a regular file that is not
  /// gzipped. Only those two allow Seek.
  std::optional<int64> BytesLeft() const override;

  void Seek(int64 offset);

  /// The next `count` bytes, which stay unread: 32 KiB at most, and fewer at the end.
  std::string_view Ahead(int64 count);
  /// The byte that lies `ahead` of the next, or EOF.
  int Peek(int64 ahead);
  /// Passes over those bytes if they come next.
  bool Skip(std::string_view bytes);
  /// Passes over a byte-order mark if one comes next. Files that were joined have one in the middle
  /// too.
  void SkipByteOrderMark();

  /// The rest of the line, whose end of any kind is consumed. Returns whether it had one.
  bool ReadLine(size_t max_bytes, std::string* line);

  /// The next `count` bytes, or as many as there are. Throws if those are over `limit`.
  std::string Take(int64 count, int64 limit);

  /// For a reader that cannot go on: says what the first bytes show the input to be, or else
  /// `cause`.
  [[noreturn]] void FailAsOtherFormat(std::string_view cause) const;

  /// Reads a command or gzip to its end, to learn whether it failed. Without this one that is cut
  /// off is no error.
  void Finish();

 protected:
  /// Gets how the command failed, once its output has ended. By default that throws.
  virtual void OnFailedCommand(const std::string& message);
  /// Cuts the command off, and returns Child::Status. With no command that is 0.
  int CloseCommand();

  int_type underflow() override;
  std::streamsize xsgetn(char* to, std::streamsize count) override;

 private:
  void Begin();
  int64 ReadSome(char* to, int64 count);
  int64 ReadSource(char* to, int64 count, int64 offset);

  std::string label_;
  FileDescriptor file_;
  std::optional<Child> child_;
  Maker maker_;
  int source_ = 0;
  std::optional<std::string> memory_;
  std::istream* user_stream_ = nullptr;
  std::unique_ptr<Gunzip> gunzip_;
  const FileFormat* format_ = nullptr;
  bool has_begun_ = false;
  bool is_regular_ = false;
  int64 end_offset_ = 0;                                            ///< of what is in the buffer
  std::string buffer_ = std::string((size_t{32} << 10) + 1, '\0');  ///< one more, for unget
  std::istream stream_{this};
};

/// Throws if it is longer than `max_bytes`.
std::string ReadWholeFile(const std::filesystem::path& path, int64 max_bytes);

/// Reads a file that holds one Kaldi object, binary or text.
template <class Object>
Object ReadKaldiObject(const std::filesystem::path& path) {
  Input input(path);
  Object object;
  WithLocation(input.Name(), [&] {
    object.Read(input.Stream(), ReadBinaryMarker(input.Stream()));
    input.Finish();
  });
  return object;
}

}  // namespace doppio::detail
