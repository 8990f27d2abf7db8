#include "nnet/components/component.h"

#include <cmath>

#include "base/check.h"
#include "base/text.h"
#include "io/text/text-file.h"

namespace doppio::detail {

int32 CheckedInt(std::string_view name, int64 value, int64 least, int64 most) {
  if (value < least || value > most) {
    Fail("{} is {} but must be from {} to {}", name, value, least, most);
  }
  return static_cast<int32>(value);
}

void CheckNetSize(int64 components, int64 parameters) {
  CheckedInt("the number of components", components, 1, kMaxComponents);
  CheckedInt("the number of the net's parameters", parameters, 0, INT32_MAX);
}

float CheckedAmount(std::string_view name, float value) {
  if (!std::isfinite(value) || value < 0) {
    Fail("{} is {} but must be finite and not negative", name, value);
  }
  return value;
}

std::string Component::Info() const {
  return fmt::format("input-dim={}, output-dim={}", InputDim(), OutputDim());
}

std::string FieldReader::TakeToken() {
  if (next_.empty()) ReadToken(*in_, binary_, &next_);
  return std::exchange(next_, {});
}

bool FieldReader::Accept(std::string_view token) {
  next_ = TakeToken();
  if (next_ != token) return false;
  next_.clear();
  return true;
}

void FieldReader::Expect(std::string_view token) {
  if (!Accept(token)) Fail("expected {} but found {}{}", token, Quote(next_), LineAdvice(next_));
}

}  // namespace doppio::detail
