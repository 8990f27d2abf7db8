#include "doppio/nnet/component.h"

#include "base/check.h"
#include "base/text.h"
#include "io/text/text-file.h"

namespace doppio {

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
  if (Accept(token)) return;
  detail::Fail("expected {} but found {}{}", token, detail::Quote(next_),
               detail::LineAdvice(next_));
}

}  // namespace doppio
