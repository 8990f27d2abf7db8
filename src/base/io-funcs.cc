#include "doppio/base/io-funcs.h"

#include <unistd.h>

#include <bit>
#include <iomanip>
#include <istream>
#include <ostream>
#include <type_traits>

#include "base/check.h"
#include "base/text.h"

namespace doppio {
namespace {

using detail::Fail;
using detail::Quote;
using detail::ToNumber;

static_assert(std::endian::native == std::endian::little, "Kaldi's files are little-endian");

constexpr int kMaxTokenLength = 4096;

/// The byte in front of a binary number.
template <class T>
constexpr int kWidth = static_cast<int>(sizeof(T)) * (std::is_unsigned_v<T> ? -1 : 1);

template <class T>
void ReadBare(std::istream& in, T* values, size_t count) {
  in.read(reinterpret_cast<char*>(values), static_cast<std::streamsize>(count * sizeof(T)));
  if (!in) Fail("the data end too early");
}

template <class T>
T ReadBare(std::istream& in) {
  T value{};
  ReadBare(in, &value, 1);
  return value;
}

std::string ReadWord(std::istream& in) {
  std::string word;
  while (word.empty()) {
    if (!(in >> std::setw(kMaxTokenLength) >> word)) Fail("the data end too early");
    if (word.starts_with(detail::kByteOrderMark)) word.erase(0, detail::kByteOrderMark.size());
  }
  return word;
}

}  // namespace

void WriteToken(std::ostream& out, bool /*binary*/, std::string_view token) {
  DOPPIO_CHECK(!token.empty() && token.find_first_of(detail::kWhitespace) == std::string_view::npos,
               "{} is not one word", Quote(token));
  detail::CheckWritten(out << token << ' ');
}

void ReadToken(std::istream& in, bool /*binary*/, std::string* token) {
  *token = ReadWord(in);
  if (!in.eof()) in.get();  // One byte only: binary data may start with the code of a space.
}

void ExpectToken(std::istream& in, bool binary, std::string_view token) {
  std::string found;
  ReadToken(in, binary, &found);
  if (found != token) Fail("expected {} but found {}", token, Quote(found));
}

int Peek(std::istream& in, bool binary) { return (binary ? in : in >> std::ws).peek(); }

template <class T>
void WriteBasicType(std::ostream& out, bool binary, T value) {
  if constexpr (std::is_same_v<T, bool>) {
    out << (value ? "T" : "F") << (binary ? "" : " ");
  } else if (binary) {
    detail::WriteArray(out.put(kWidth<T>), &value, 1);
  } else if constexpr (std::is_integral_v<T>) {
    out << fmt::format("{} ", +value);
  } else {
    detail::WriteNumber(out, value, detail::FileDigits(out));
  }
  detail::CheckWritten(out);
}

template <class T>
void ReadBasicType(std::istream& in, bool binary, T* value) {
  if constexpr (std::is_same_v<T, bool>) {
    const std::string word = binary ? std::string(1, ReadBare<char>(in)) : ReadWord(in);
    if (word != "T" && word != "F") Fail("expected T or F but found {}", Quote(word));
    *value = word == "T";
  } else if (!binary) {
    *value = ToNumber<T>(ReadWord(in));
  } else if (const int8 width = ReadBare<int8>(in); width == kWidth<T>) {
    *value = ReadBare<T>(in);
  } else if (std::is_floating_point_v<T> && (width == 4 || width == 8)) {
    *value = static_cast<T>(width == 4 ? ReadBare<float>(in) : ReadBare<double>(in));
  } else {
    Fail("expected a number of {} bytes but found the width {}", sizeof(T), +width);
  }
}

// The byte in front of a binary list is the width of its elements, whatever their sign.
template <class T>
void WriteIntegerVector(std::ostream& out, bool binary, const std::vector<T>& values) {
  if (binary) {
    const auto count = static_cast<int32>(values.size());
    DOPPIO_CHECK(count == std::ssize(values), "{} elements are too many", values.size());
    detail::WriteArray(out.put(sizeof(T)), &count, 1);
    detail::WriteArray(out, values.data(), count);
  } else {
    out << "[ ";
    for (const T value : values) WriteBasicType(out, binary, value);
    out << "]\n";
  }
  detail::CheckWritten(out);
}

template <class T>
void ReadIntegerVector(std::istream& in, bool binary, std::vector<T>* values) {
  if (binary) {
    const int width = ReadBare<uint8>(in);
    if (width != sizeof(T)) {
      Fail("expected numbers of {} bytes but found the width {}", sizeof(T), width);
    }
    *values = detail::ReadArray<T>(in, ReadBare<int32>(in));
    return;
  }
  ExpectToken(in, binary, "[");
  values->clear();
  for (std::string word = ReadWord(in); word != "]"; word = ReadWord(in)) {
    values->push_back(ToNumber<T>(word));
  }
}

namespace detail {

void WriteBinaryMarker(std::ostream& out) { out.put('\0').put('B'); }

bool ReadBinaryMarker(std::istream& in) {
  if (in.peek() == 0xFF && in.get() == 0xFF) {
    Fail("it is {}", in.peek() == 0xFE ? "UTF-16 text; save it as UTF-8" : "not a Kaldi file");
  }
  if (in.peek() != '\0') return false;
  in.get();
  if (in.get() != 'B') Fail("not a Kaldi file: it starts with NUL, but no B follows");
  return true;
}

int FileDigits(const std::ostream& out) {
  return out.precision() == 6 ? 7 : static_cast<int>(out.precision());
}

void WriteNumber(std::ostream& out, double value, int digits) {
  if ((out.flags() & std::ios::floatfield) == 0) {
    out << fmt::format("{:.{}g} ", value, digits);
  } else {
    out << value << ' ';
  }
}

template <class T>
void WriteArray(std::ostream& out, const T* values, int64 count) {
  out.write(reinterpret_cast<const char*>(values), static_cast<std::streamsize>(count * sizeof(T)));
}

void CheckWritten(const std::ostream& out) {
  if (!out) Fail("Write: the stream failed");
}

template <class T>
std::vector<T> ReadArray(std::istream& in, int64 count) {
  constexpr int64 kBlock = int64{1} << 20;
  if (count < 0) Fail("the size {} is negative", count);
  std::vector<T> values;
  const auto* source = dynamic_cast<const MeasuredBuffer*>(in.rdbuf());
  if (const auto left = source != nullptr ? source->BytesLeft() : std::nullopt) {
    if (static_cast<uint64>(count) > *left / sizeof(T)) {
      Fail("the data end too early: {} values should follow, but only {} bytes do", count, *left);
    }
    values.reserve(count);
  } else if (source != nullptr && count > kBlock &&
             count / sysconf(_SC_PAGESIZE) * int64{sizeof(T)} > sysconf(_SC_PHYS_PAGES)) {
    Fail("{} values should follow, which is more than this machine's memory holds", count);
  }
  for (int64 done = 0; done < count; done += kBlock) {
    values.resize(Smaller(count, done + kBlock));
    ReadBare(in, values.data() + done, values.size() - done);
  }
  return values;
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define DOPPIO_INSTANTIATE_BASIC(T)                     \
  template void WriteBasicType(std::ostream&, bool, T); \
  template void ReadBasicType(std::istream&, bool, T*);
#define DOPPIO_INSTANTIATE_NUMBER(T)                                \
  DOPPIO_INSTANTIATE_BASIC(T)                                       \
  template void detail::WriteArray(std::ostream&, const T*, int64); \
  template std::vector<T> detail::ReadArray(std::istream&, int64);
#define DOPPIO_INSTANTIATE_INTEGER(T)                                           \
  DOPPIO_INSTANTIATE_NUMBER(T)                                                  \
  template void WriteIntegerVector(std::ostream&, bool, const std::vector<T>&); \
  template void ReadIntegerVector(std::istream&, bool, std::vector<T>*);
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_INSTANTIATE_BASIC(bool)
DOPPIO_INSTANTIATE_NUMBER(float)
DOPPIO_INSTANTIATE_NUMBER(double)
DOPPIO_FOR_EACH_INTEGER(DOPPIO_INSTANTIATE_INTEGER)

}  // namespace doppio
