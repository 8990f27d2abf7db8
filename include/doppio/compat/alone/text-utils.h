/// Kaldi's helpers for strings.
#pragma once

#include <string>
#include <vector>

#include "doppio/base/export.h"

namespace doppio::compat {

/// Splits at each of the characters in `separators`.
DOPPIO_API void SplitStringToVector(const std::string& text, const char* separators,
                                    bool omit_empty, std::vector<std::string>* pieces);

/// These return false, and leave the value, unless the text is one decimal number that fits.
/// Whitespace around it is allowed, and so are inf and nan in any letter case.
template <class Integer>
DOPPIO_API bool ConvertStringToInteger(const std::string& text, Integer* value);
template <class Real>
DOPPIO_API bool ConvertStringToReal(const std::string& text, Real* value);

/// An empty text is an empty list. If a piece is no such number, these clear the list and return
/// false.
template <class Integer>
DOPPIO_API bool SplitStringToIntegers(const std::string& text, const char* separators,
                                      bool omit_empty, std::vector<Integer>* values);
template <class Real>
DOPPIO_API bool SplitStringToFloats(const std::string& text, const char* separators,
                                    bool omit_empty, std::vector<Real>* values);

/// True if it is not empty, and has no ASCII space or control byte, nor the byte 255.
DOPPIO_API bool IsToken(const std::string& text);

/// Strips the whitespace at both ends.
DOPPIO_API void Trim(std::string* text);

}  // namespace doppio::compat
