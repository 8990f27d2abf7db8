#include "io/numpy/npy.h"

#include <istream>

#include "base/check.h"
#include "base/text.h"

namespace doppio::detail {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

std::string AsTuple(const std::vector<int64>& shape) {
  std::string text;
  for (const int64 side : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", side);
  return fmt::format("({}{})", text, shape.size() == 1 ? "," : "");
}

/// What stands between the two marks after a key of the header.
std::string_view HeaderValue(std::string_view header, std::string_view key, char open, char close) {
  const size_t at = header.find(fmt::format("'{}'", key));
  const size_t first = at == header.npos ? at : header.find(open, at + key.size() + 2);
  const size_t end =
      first == header.npos ? first : header.find_first_of(std::string{close, '}'}, first + 1);
  if (end == header.npos) Fail("the header has no {}: {}", key, Quote(header));
  return Trim(header.substr(first + 1, end - first - 1));
}

/// Calls use(T{}) for the type of that name.
template <class... T, class Use>
bool WithOneOf(std::string_view type, Use use) {
  return ((type == NpyType<T>() && (use(T{}), true)) || ...);
}

template <class Use>
void WithNpyType(std::string_view type, Use use) {
  if (!WithOneOf<float, double, int8, int16, int32, int64, uint8, uint16, uint32, uint64>(type,
                                                                                          use)) {
    Fail("its type is {}; save it as float32 or float64", Quote(type));
  }
}

}  // namespace

std::string NpyPreamble(std::string_view type, const std::vector<int64>& shape) {
  constexpr char kHeaderBytes = 118;  // The data then start at a multiple of 64.
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", type, AsTuple(shape));
  return fmt::format("{}\x01{}{}{}{:<{}}\n", kNpyMagic, '\0', kHeaderBytes, '\0', header,
                     kHeaderBytes - 1);
}

NpyReader::NpyReader(std::istream* in) : in_(in) {
  constexpr uint32 kMaxHeaderBytes = 1 << 16;
  std::string start(kNpyMagic.size() + 2, '\0');
  in->read(start.data(), std::ssize(start));
  if (!start.starts_with(kNpyMagic)) Fail("is not a .npy file");
  const bool is_first_version = start[kNpyMagic.size()] == 1;
  const uint32 bytes =
      is_first_version ? ReadArray<uint16>(*in, 1)[0] : ReadArray<uint32>(*in, 1)[0];
  if (bytes > kMaxHeaderBytes) Fail("the header claims {} bytes", bytes);
  const std::vector<char> text = ReadArray<char>(*in, bytes);
  const std::string_view header(text.data(), text.size());
  type_ = HeaderValue(header, "descr", '\'', '\'');
  if (type_.starts_with('|')) type_[0] = '<';
  double data_bytes = 0;
  WithNpyType(type_, [&](auto number) { data_bytes = sizeof(number); });
  is_fortran_order_ = HeaderValue(header, "fortran_order", ':', ',') == "True";
  for (const std::string_view side : Split(HeaderValue(header, "shape", '(', ')'), ", ")) {
    const std::optional<int32> size = ParseNumber<int32>(side);
    if (!size || *size < 0) Fail("a side of its shape is {}", Quote(side));
    shape_.push_back(*size);
    data_bytes *= *size;
  }
  const auto* source = dynamic_cast<const MeasuredBuffer*>(in->rdbuf());
  if (const auto left = source != nullptr ? source->BytesLeft() : std::nullopt;
      left && data_bytes > *left) {
    Fail("the data end too early: its shape is {}, but only {} bytes follow", DescribeShape(),
         *left);
  }
}

std::string NpyReader::DescribeShape() const { return AsTuple(shape_); }

std::vector<double> NpyReader::Read(int64 count) {
  std::vector<double> values;
  WithNpyType(type_, [&](auto number) {
    const auto stored = ReadArray<decltype(number)>(*in_, count);
    values.assign(stored.begin(), stored.end());
  });
  return values;
}

void NpyReader::Skip(int64 count) {
  WithNpyType(type_, [&](auto number) {
    const auto bytes = static_cast<std::streamsize>(count * sizeof(number));
    if (in_->ignore(bytes).gcount() < bytes) Fail("the data end too early");
  });
}

}  // namespace doppio::detail
