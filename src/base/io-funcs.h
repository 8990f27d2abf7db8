/// The items that Kaldi's files are made of, in their binary and text forms. Readers throw on
/// anything malformed or cut short.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "doppio/base/types.h"

namespace doppio {

/// A token is a word followed by one space, in both modes.
void WriteToken(std::ostream& out, bool binary, std::string_view token);
void ReadToken(std::istream& in, bool binary, std::string* token);
void ExpectToken(std::istream& in, bool binary, std::string_view token);

/// For bool, int32, float and double. A float reads as a double, and the reverse.
template <class T>
void WriteBasicType(std::ostream& out, bool binary, T value);
template <class T>
void ReadBasicType(std::istream& in, bool binary, T* value);

void WriteIntegerVector(std::ostream& out, bool binary, const std::vector<int32>& values);
void ReadIntegerVector(std::istream& in, bool binary, std::vector<int32>* values);

namespace detail {

/// A binary file, or archive entry, starts with the bytes NUL and B. The reader consumes them and
/// says whether they were there.
void WriteBinaryMarker(std::ostream& out);
bool ReadBinaryMarker(std::istream& in);

/// The int32, float or double that comes next.
template <class T>
T ReadValue(std::istream& in, bool binary) {
  T value{};
  ReadBasicType(in, binary, &value);
  return value;
}

/// Reads `count` bare int32, float or double values. Memory grows only as data arrive, so a damaged
/// header cannot cause a large allocation.
template <class T>
std::vector<T> ReadArray(std::istream& in, int64 count);

}  // namespace detail
}  // namespace doppio
