#include "base/text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <memory>
#include <type_traits>

#include "base/check.h"
#include "doppio/base/types.h"

namespace doppio::detail {
namespace {

bool IsAscii(std::string_view text) {
  uint8 bits = 0;
  for (const uint8 c : text) bits |= c;
  return bits < 128;
}

const uint8* BytesOf(std::string_view text) { return reinterpret_cast<const uint8*>(text.data()); }

std::string Composed(std::string_view text, utf8proc_custom_func change) {
  uint8* bytes = nullptr;
  const auto size = utf8proc_map_custom(BytesOf(text), std::ssize(text), &bytes, UTF8PROC_COMPOSE,
                                        change, nullptr);
  const std::unique_ptr<uint8, decltype(&std::free)> owner(bytes, std::free);
  if (size == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  return size < 0 ? std::string(text) : std::string(bytes, bytes + size);
}

}  // namespace

std::string_view Trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kWhitespace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kWhitespace) + 1 - first);
}

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string BareName(std::string_view text) {
  std::string name = LowerCase(text);
  std::erase_if(name, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  return name;
}

bool IsUtf8(std::string_view text) {
  if (IsAscii(text)) return true;
  while (static_cast<uint8>(text.back()) < 128) text.remove_suffix(1);  // Such as a word's vector.
  return utf8proc_decompose(BytesOf(text), std::ssize(text), nullptr, 0, UTF8PROC_STABLE) >= 0;
}

std::string Normalized(std::string_view text) {
  return IsAscii(text) ? std::string(text) : Composed(text, nullptr);
}

std::string NormalizedLowerCase(std::string_view text) {
  if (IsAscii(text)) return LowerCase(text);
  return Composed(text, [](int32 letter, void*) { return utf8proc_tolower(letter); });
}

std::string NormalizedWords(std::string_view text) {
  std::string joined;
  for (const std::string_view word : Split(text))
    joined.append(joined.empty() ? "" : " ").append(word);
  return Normalized(joined);
}

std::string WithPlainSpaces(std::string_view text) {
  if (IsAscii(text)) return std::string(text);
  return Composed(text, [](int32 letter, void*) {
    const bool is_space = utf8proc_category(letter) == UTF8PROC_CATEGORY_ZS || letter == 0xFEFF;
    return is_space ? int32{' '} : letter;
  });
}

std::vector<std::string_view> Characters(std::string_view text) {
  std::vector<std::string_view> characters;
  for (int32 ignored = 0; !text.empty(); text.remove_prefix(characters.back().size())) {
    const int64 size = utf8proc_iterate(BytesOf(text), std::ssize(text), &ignored);
    characters.push_back(text.substr(0, std::max<int64>(size, 1)));
  }
  return characters;
}

std::string OptionName(std::string_view text) {
  std::string name = LowerCase(text);
  std::ranges::replace(name, '_', '-');
  return name;
}

std::vector<std::string_view> Split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  size_t first = text.find_first_not_of(separators);
  while (first != std::string_view::npos) {
    const size_t end = text.find_first_of(separators, first);
    pieces.push_back(text.substr(first, end - first));
    first = text.find_first_not_of(separators, end);
  }
  return pieces;
}

template <class Number>
std::optional<Number> ParseNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  // Through double, a number beyond the range of float rounds to 0 or infinity.
  std::conditional_t<std::is_integral_v<Number>, Number, double> value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return static_cast<Number>(value);
}

template <class Number>
Number ToNumber(std::string_view text) {
  const auto number = ParseNumber<Number>(text);
  if (!number) Fail("expected a number but found {}", Quote(text));
  return *number;
}

#define DOPPIO_INSTANTIATE(T)                              \
  template std::optional<T> ParseNumber(std::string_view); \
  template T ToNumber(std::string_view);
DOPPIO_FOR_EACH_INTEGER(DOPPIO_INSTANTIATE)
DOPPIO_INSTANTIATE(float)
DOPPIO_INSTANTIATE(double)

std::string Quote(std::string_view text) {
  constexpr size_t kMaxShown = 120;
  size_t shown = std::min(text.size(), kMaxShown);
  for (int i = 0; i < 3 && shown < text.size() && (text[shown] & 0xC0) == 0x80; ++i) --shown;
  const bool is_text = IsUtf8(text.substr(0, shown));
  std::string quoted = "'";
  for (const uint8 byte : text.substr(0, shown)) {
    const bool is_plain = byte >= ' ' && byte != 0x7f && (byte < 128 || is_text);
    quoted += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
  }
  return quoted + (shown < text.size() ? "...'" : "'");
}

std::string ShellWord(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("+,-./:=@_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

}  // namespace doppio::detail
