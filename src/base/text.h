/// Trimming, splitting, normalising and quoting text, and parsing numbers.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "doppio/base/export.h"

namespace doppio::detail {

inline constexpr std::string_view kWhitespace = " \t\r\n\f\v";
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string_view Trim(std::string_view text);

/// Changes only the ASCII letters.
DOPPIO_INTERNAL std::string LowerCase(std::string_view text);

/// Only the ASCII letters and digits, in lower case, so that CDR3.aa and cdr3_aa are one name.
std::string BareName(std::string_view text);

bool IsUtf8(std::string_view text);

/// These two take UTF-8 in any script, and return Unicode's composed normal form, NFC. Other bytes
/// come back as they are.
DOPPIO_INTERNAL std::string Normalized(std::string_view text);
std::string NormalizedLowerCase(std::string_view text);

/// In NFC, with one space between its words.
std::string NormalizedWords(std::string_view text);

/// With a space in place of each of Unicode's others, such as the no-break space, and of a
/// byte-order mark.
std::string WithPlainSpaces(std::string_view text);

/// The code points of UTF-8. A byte that is not UTF-8 stands alone.
std::vector<std::string_view> Characters(std::string_view text);

/// How Kaldi compares the names of options: in lower case, with _ taken as -.
std::string OptionName(std::string_view text);

/// The non-empty pieces between any of the separators.
DOPPIO_INTERNAL std::vector<std::string_view> Split(std::string_view text,
                                                    std::string_view separators = kWhitespace);

/// The integer, float or double that the whole of `text` spells, in any locale.
template <class Number>
DOPPIO_INTERNAL std::optional<Number> ParseNumber(std::string_view text);

/// As ParseNumber, but it throws if `text` is no such number.
template <class Number>
DOPPIO_INTERNAL Number ToNumber(std::string_view text);

/// `text` in quotes for a message: shortened, and with bytes that are not text spelled out.
DOPPIO_INTERNAL std::string Quote(std::string_view text);

/// In quotes, if a shell would need them.
std::string ShellWord(std::string_view word);

}  // namespace doppio::detail

// clang-format off
#define DOPPIO_FOR_EACH_INTEGER(X) \
  X(char) X(signed char) X(short) X(int) X(long) X(long long) \
  X(unsigned char) X(unsigned short) X(unsigned) X(unsigned long) X(unsigned long long)
// clang-format on
