#include "doppio/base/io-funcs.h"

#include <bit>
#include <iomanip>
#include <istream>
#include <ostream>
#include <type_traits>

#include "doppio/base/check.h"
#include "doppio/base/text.h"

namespace doppio {
namespace {

using detail::Fail;
using detail::Quote;

static_assert(std::endian::native == std::endian::little, "Kaldi's files are little-endian");

constexpr int kMaxTokenLength = 4096;

template <class T>
void WriteBare(std::ostream& out, const T* values, size_t count) {
  out.write(reinterpret_cast<const char*>(values), static_cast<std::streamsize>(count * sizeof(T)));
}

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
  if (!(in >> std::setw(kMaxTokenLength) >> word)) Fail("the data end too early");
  return word;
}

template <class Number>
Number ToNumber(const std::string& word) {
  const auto number = detail::ParseNumber<Number>(word);
  if (!number) Fail("expected a number but found {}", Quote(word));
  return *number;
}

}  // namespace

void WriteToken(std::ostream& out, bool /*binary*/, std::string_view token) { out << token << ' '; }

void ReadToken(std::istream& in, bool /*binary*/, std::string* token) {
  *token = ReadWord(in);
  if (!in.eof()) in.get();  // One byte only: binary data may start with the code of a space.
}

void ExpectToken(std::istream& in, bool binary, std::string_view token) {
  std::string found;
  ReadToken(in, binary, &found);
  if (found != token) Fail("expected {} but found {}", token, Quote(found));
}

template <class T>
void WriteBasicType(std::ostream& out, bool binary, T value) {
  if constexpr (std::is_same_v<T, bool>) {
    out << (value ? "T" : "F") << (binary ? "" : " ");
  } else if (binary) {
    out.put(sizeof(T));
    WriteBare(out, &value, 1);
  } else if constexpr (std::is_integral_v<T>) {
    out << fmt::format("{} ", value);
  } else {
    out << fmt::format("{:.7g} ", value);
  }
}

template <class T>
void ReadBasicType(std::istream& in, bool binary, T* value) {
  if constexpr (std::is_same_v<T, bool>) {
    const std::string word = binary ? std::string(1, ReadBare<char>(in)) : ReadWord(in);
    if (word != "T" && word != "F") Fail("expected T or F but found {}", Quote(word));
    *value = word == "T";
  } else if (!binary) {
    *value = ToNumber<T>(ReadWord(in));
  } else if (const int width = ReadBare<unsigned char>(in); width == sizeof(T)) {
    *value = ReadBare<T>(in);
  } else if (std::is_floating_point_v<T> && (width == 4 || width == 8)) {
    *value = static_cast<T>(width == 4 ? ReadBare<float>(in) : ReadBare<double>(in));
  } else {
    Fail("expected a number of {} bytes but found the width {}", sizeof(T), width);
  }
}

template void WriteBasicType(std::ostream&, bool, bool);
template void WriteBasicType(std::ostream&, bool, int32);
template void WriteBasicType(std::ostream&, bool, float);
template void WriteBasicType(std::ostream&, bool, double);
template void ReadBasicType(std::istream&, bool, bool*);
template void ReadBasicType(std::istream&, bool, int32*);
template void ReadBasicType(std::istream&, bool, float*);
template void ReadBasicType(std::istream&, bool, double*);

void WriteIntegerVector(std::ostream& out, bool binary, const std::vector<int32>& values) {
  if (binary) {
    WriteBasicType(out, binary, static_cast<int32>(values.size()));
    WriteBare(out, values.data(), values.size());
    return;
  }
  out << "[ ";
  for (const int32 value : values) WriteBasicType(out, binary, value);
  out << "]\n";
}

void ReadIntegerVector(std::istream& in, bool binary, std::vector<int32>* values) {
  if (binary) {
    *values = detail::ReadArray<int32>(in, detail::ReadValue<int32>(in, binary));
    return;
  }
  ExpectToken(in, binary, "[");
  values->clear();
  for (std::string word = ReadWord(in); word != "]"; word = ReadWord(in)) {
    values->push_back(ToNumber<int32>(word));
  }
}

namespace detail {

void WriteBinaryMarker(std::ostream& out) { out.put('\0').put('B'); }

bool ReadBinaryMarker(std::istream& in) {
  if (in.peek() != '\0') return false;
  in.get();
  if (in.get() != 'B') Fail("not a Kaldi file: it starts with NUL, but no B follows");
  return true;
}

template <class T>
std::vector<T> ReadArray(std::istream& in, int64 count) {
  constexpr int64 kBlock = int64{1} << 20;
  if (count < 0) Fail("the size {} is negative", count);
  std::vector<T> values;
  for (int64 done = 0; done < count; done += kBlock) {
    values.resize(Smaller(count, done + kBlock));
    ReadBare(in, values.data() + done, values.size() - done);
  }
  return values;
}

template std::vector<int32> ReadArray(std::istream&, int64);
template std::vector<float> ReadArray(std::istream&, int64);
template std::vector<double> ReadArray(std::istream&, int64);

}  // namespace detail
}  // namespace doppio
