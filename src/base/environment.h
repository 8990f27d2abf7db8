/// Switches in the environment.
#pragma once

#include <cstdlib>
#include <string_view>

namespace doppio::detail {

/// Whether the variable is 1.
inline bool IsSwitchedOn(const char* variable) noexcept {
  const char* value = std::getenv(variable);
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace doppio::detail
