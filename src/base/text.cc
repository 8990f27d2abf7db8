#include "doppio/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <type_traits>

#include "doppio/base/check.h"
#include "doppio/base/types.h"

namespace doppio::detail {

std::string_view Trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kWhitespace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kWhitespace) + 1 - first);
}

std::string_view Unquoted(std::string_view text) {
  const bool is_quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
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
  std::string quoted = "'";
  for (const char c : text.substr(0, kMaxShown)) {
    const auto byte = static_cast<unsigned char>(c);
    quoted += byte < ' ' || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return quoted + (text.size() > kMaxShown ? "...'" : "'");
}

}  // namespace doppio::detail
