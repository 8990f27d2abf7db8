/// The items that Kaldi's files are made of, in their binary and text forms. Readers throw on
/// anything malformed or cut short.
#pragma once

#include <iosfwd>
#include <optional>
#include <streambuf>
#include <string>
#include <string_view>
#include <vector>

#include "doppio/base/types.h"

namespace doppio {

/// A token is a word followed by one space, in both modes.
DOPPIO_API void WriteToken(std::ostream& out, bool binary, std::string_view token);
DOPPIO_API void ReadToken(std::istream& in, bool binary, std::string* token);
DOPPIO_API void ExpectToken(std::istream& in, bool binary, std::string_view token);

/// The next byte, which stays unread, or -1 at the end. In text, whitespace is passed over.
DOPPIO_API int Peek(std::istream& in, bool binary);

/// For bool, integers, float and double. A float reads as a double, and the reverse. Text has the
/// stream's precision, except that the default of 6 digits gives the 7 of Kaldi's files.
template <class T>
DOPPIO_API void WriteBasicType(std::ostream& out, bool binary, T value);
template <class T>
DOPPIO_API void ReadBasicType(std::istream& in, bool binary, T* value);

template <class T = int32>
DOPPIO_API void WriteIntegerVector(std::ostream& out, bool binary, const std::vector<T>& values);
template <class T>
DOPPIO_API void ReadIntegerVector(std::istream& in, bool binary, std::vector<T>* values);

namespace detail {

/// A binary file, or archive entry, starts with the bytes NUL and B. The reader consumes them and
/// says whether they were there.
DOPPIO_API void WriteBinaryMarker(std::ostream& out);
DOPPIO_API bool ReadBinaryMarker(std::istream& in);

/// The digits that Write gives a number on this stream.
DOPPIO_API int FileDigits(const std::ostream& out);

/// Writes the number and a space.
DOPPIO_API void WriteNumber(std::ostream& out, double value, int digits);

/// Writes `count` values with nothing before them.
template <class T>
DOPPIO_API void WriteArray(std::ostream& out, const T* values, int64 count);

/// Throws if anything could not be written.
DOPPIO_API void CheckWritten(const std::ostream& out);

/// The number that comes next.
template <class T>
T ReadValue(std::istream& in, bool binary) {
  T value{};
  ReadBasicType(in, binary, &value);
  return value;
}

/// A stream buffer that may know how many bytes it has left.
class DOPPIO_API MeasuredBuffer : public std::streambuf {
 public:
  virtual std::optional<int64> BytesLeft() const = 0;
};

/// Reads `count` bare numbers. A damaged header cannot cause a large allocation: the count is held
/// against what is left or, in a pipe, the machine's memory, and then the array grows only as data
/// arrive.
template <class T>
DOPPIO_API std::vector<T> ReadArray(std::istream& in, int64 count);

}  // namespace detail
}  // namespace doppio
