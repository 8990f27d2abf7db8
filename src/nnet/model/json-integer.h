/// Reading an integer from the JSON of a stored model or checkpoint.
#pragma once

#include <limits>
#include <nlohmann/json.hpp>

#include "base/check.h"
#include "base/text.h"

namespace doppio::detail {

/// Throws for a fraction or a number that does not fit, which the library's own conversion casts.
template <class Integer>
Integer JsonInteger(const char* name, const nlohmann::json& value) {
  const std::string text = value.is_number() ? value.dump() : value.type_name();
  const auto number = ParseNumber<Integer>(text);
  if (!number) {
    Fail("{} must be an integer from {} to {}, not {}", name, std::numeric_limits<Integer>::min(),
         std::numeric_limits<Integer>::max(), text);
  }
  return *number;
}

}  // namespace doppio::detail
