/// Kaldi's classes for one file, standard stream or command, on doppio's own. Commands are allowed.
/// Constructors throw where Open would warn and return false.
#pragma once

#include <functional>
#include <iosfwd>
#include <string>

#include "doppio/compat/alone/handle.h"
#include "doppio/compat/alone/holders.h"

namespace doppio::compat {

class DOPPIO_API Input {
 public:
  Input() = default;
  /// Given `binary`, it consumes the marker of a binary file, and says whether that was there.
  explicit Input(const std::string& rxfilename, bool* binary = nullptr);

  bool Open(const std::string& rxfilename, bool* binary = nullptr);
  bool OpenTextMode(const std::string& rxfilename) { return Open(rxfilename); }
  bool IsOpen() const { return handle_ != nullptr; }
  std::istream& Stream();
  /// A command's status, as pclose gives it; else 0.
  int32 Close();

 private:
  Handle handle_;
};

/// A file appears, whole, when it is closed.
class DOPPIO_API Output {
 public:
  Output() = default;
  /// With `marker`, it calls InitKaldiOutputStream.
  Output(const std::string& wxfilename, bool binary, bool marker = true);

  bool Open(const std::string& wxfilename, bool binary, bool marker = true);
  bool IsOpen() const { return handle_ != nullptr; }
  std::ostream& Stream();
  bool Close();

 private:
  Handle handle_;
};

/// Calls read(stream, binary), and puts the input's name in front of what that throws.
DOPPIO_API void ReadWith(const std::string& rxfilename,
                         const std::function<void(std::istream&, bool)>& read);
DOPPIO_API void WriteWith(const std::string& wxfilename, bool binary,
                          const std::function<void(std::ostream&)>& write);

/// For any class with Read. The name of a matrix or a vector may end in a range.
template <class T>
void ReadKaldiObject(const std::string& rxfilename, T* object) {
  if constexpr (kHasCodec<T>) {
    if (!rxfilename.empty() && rxfilename.back() == ']') {
      *object = ReadObject<T>(rxfilename, Pipes::kAll);
      return;
    }
  }
  ReadWith(rxfilename, [=](std::istream& in, bool binary) { object->Read(in, binary); });
}

template <class T>
void WriteKaldiObject(const T& object, const std::string& wxfilename, bool binary) {
  WriteWith(wxfilename, binary, [&](std::ostream& out) { object.Write(out, binary); });
}

/// For messages: "standard input", "standard output", or the name as a shell would need it.
DOPPIO_API std::string PrintableRxfilename(const std::string& rxfilename);
DOPPIO_API std::string PrintableWxfilename(const std::string& wxfilename);

}  // namespace doppio::compat
