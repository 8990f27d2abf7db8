#include "doppio/compat/alone/text-utils.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "doppio/base/types.h"

namespace doppio::compat {
namespace {

template <class Number>
bool SplitToNumbers(const std::string& text, const char* separators, bool omit_empty,
                    bool (*convert)(const std::string&, Number*), std::vector<Number>* values) {
  std::vector<std::string> pieces;
  SplitStringToVector(text, separators, omit_empty || text.empty(), &pieces);
  values->resize(pieces.size());
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (convert(pieces[i], &(*values)[i])) continue;
    values->clear();
    return false;
  }
  return true;
}

}  // namespace

void SplitStringToVector(const std::string& text, const char* separators, bool omit_empty,
                         std::vector<std::string>* pieces) {
  std::vector<std::string> found;  // `text` may be one of the old pieces.
  for (size_t first = 0; first <= text.size();) {
    const size_t end = std::min(text.find_first_of(separators, first), text.size());
    if (end > first || !omit_empty) found.push_back(text.substr(first, end - first));
    first = end + 1;
  }
  pieces->swap(found);
}

template <class Integer>
bool ConvertStringToInteger(const std::string& text, Integer* value) {
  const auto number = detail::ParseNumber<Integer>(detail::Trim(text));
  if (number) *value = *number;
  return number.has_value();
}

template <class Real>
bool ConvertStringToReal(const std::string& text, Real* value) {
  const auto number = detail::ParseNumber<double>(detail::Trim(text));
  if (!number || std::isinf(static_cast<Real>(*number)) != std::isinf(*number)) return false;
  *value = static_cast<Real>(*number);
  return true;
}

template <class Integer>
bool SplitStringToIntegers(const std::string& text, const char* separators, bool omit_empty,
                           std::vector<Integer>* values) {
  return SplitToNumbers(text, separators, omit_empty, ConvertStringToInteger<Integer>, values);
}

template <class Real>
bool SplitStringToFloats(const std::string& text, const char* separators, bool omit_empty,
                         std::vector<Real>* values) {
  return SplitToNumbers(text, separators, omit_empty, ConvertStringToReal<Real>, values);
}

bool IsToken(const std::string& text) {
  return !text.empty() &&
         std::ranges::none_of(text, [](uint8 c) { return c <= ' ' || c == 127 || c == 255; });
}

void Trim(std::string* text) { *text = std::string(detail::Trim(*text)); }

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define DOPPIO_INSTANTIATE_INTEGER(T)                           \
  template bool ConvertStringToInteger(const std::string&, T*); \
  template bool SplitStringToIntegers(const std::string&, const char*, bool, std::vector<T>*);
#define DOPPIO_INSTANTIATE_REAL(T)                           \
  template bool ConvertStringToReal(const std::string&, T*); \
  template bool SplitStringToFloats(const std::string&, const char*, bool, std::vector<T>*);
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_FOR_EACH_INTEGER(DOPPIO_INSTANTIATE_INTEGER)
DOPPIO_INSTANTIATE_REAL(float)
DOPPIO_INSTANTIATE_REAL(double)

}  // namespace doppio::compat
