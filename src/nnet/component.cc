#include "doppio/nnet/component.h"

#include <cmath>

#include "doppio/base/check.h"

namespace doppio::detail {

int32 CheckedInt(std::string_view name, int64 value, int64 least, int64 most) {
  if (value < least || value > most) {
    Fail("{} is {} but must be from {} to {}", name, value, least, most);
  }
  return static_cast<int32>(value);
}

float CheckedAmount(std::string_view name, float value) {
  if (!std::isfinite(value) || value < 0) {
    Fail("{} is {} but must be finite and not negative", name, value);
  }
  return value;
}

}  // namespace doppio::detail
