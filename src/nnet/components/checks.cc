#include "nnet/components/checks.h"

#include <cmath>

#include "base/check.h"

namespace doppio::detail {

int32 CheckedInt(std::string_view name, int64 value, int64 least, int64 most) {
  if (value < least || value > most) {
    Fail("{} is {} but must be from {} to {}", name, value, least, most);
  }
  return static_cast<int32>(value);
}

void CheckNetSize(int64 components, int64 parameters, int64 most_components) {
  CheckedInt("the number of components", components, 1, most_components);
  CheckedInt("the number of the net's parameters", parameters, 0, INT32_MAX);
}

float CheckedAmount(std::string_view name, float value) {
  if (!std::isfinite(value) || value < 0) {
    Fail("{} is {} but must be finite and not negative", name, value);
  }
  return value;
}

void CheckMultiple(std::string_view name, int32 value, std::string_view unit_name, int32 unit) {
  CheckedInt(name, value);
  if (value % CheckedInt(unit_name, unit) != 0) {
    Fail("{}, {}, is not a multiple of {}, {}", name, value, unit_name, unit);
  }
}

}  // namespace doppio::detail
