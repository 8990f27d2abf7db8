#include "nnet/components/nnet3/fields.h"

#include <istream>
#include <ostream>

#include "base/check.h"
#include "base/text.h"
#include "nnet/components/checks.h"

namespace doppio::detail::nnet3 {

std::string Fields::KeyOf(std::string_view name) {
  std::string key;
  for (const char c : name) {
    if (c >= 'A' && c <= 'Z' && !key.empty()) key += '-';
    key += c;
  }
  return LowerCase(key);
}

void Fields::Token(std::string_view name) {
  if (in_ != nullptr) in_->Expect(TokenOf(name));
  if (IsWriting()) WriteToken(*out_, binary_, TokenOf(name));
}

void Fields::Flag(std::string_view name, bool* value) {
  if (config_ != nullptr) *value = config_->TakeBool(KeyOf(name), false);
  if (in_ != nullptr) *value = in_->Accept(TokenOf(name));
  if (IsWriting() && *value) Token(name);
}

void Fields::Update(UpdateOptions* options, bool* is_gradient) {
  Unless("LearningRateFactor", &options->learning_rate_factor, 1.0F);
  if (config_ == nullptr) Unless("IsGradient", is_gradient, false);
  Unless("MaxChange", &options->max_change, 0.0F);
  Unless("L2Regularize", &options->l2_regularize, 0.0F);
  (*this)("LearningRate", &options->learning_rate, kNewerKey);
  CheckedAmount("learning-rate-factor", options->learning_rate_factor);
  CheckedAmount("max-change", options->max_change);
  CheckedAmount("l2-regularize", options->l2_regularize);
  CheckedAmount("learning-rate", options->learning_rate);
}

// In binary it is a list of integers whose count is that of the pairs.
void Fields::WritePairs(const Pairs& pairs) {
  if (binary_) {
    WriteBasicType(*out_, /*binary=*/true, static_cast<int32>(pairs.size()));
  } else {
    *out_ << "[ ";
  }
  for (const auto& [first, second] : pairs) {
    const int32 both[] = {first, second};
    binary_ ? WriteArray(*out_, both, 2) : void(*out_ << fmt::format("{},{} ", first, second));
  }
  if (!binary_) *out_ << "]\n";
}

void Fields::ReadPairs(Pairs* pairs) {
  if (in_->IsBinary()) {
    const int64 count = CheckedInt("the number of offsets", in_->Value<int32>());
    const std::vector<int32> all = ReadArray<int32>(in_->Stream(), 2 * count);
    for (size_t i = 0; i < all.size(); i += 2) pairs->emplace_back(all[i], all[i + 1]);
    return;
  }
  in_->Expect("[");
  while (!in_->Accept("]")) {
    const std::string word = in_->TakeToken();
    const std::vector<std::string_view> both = Split(word, ",");
    if (both.size() != 2) Fail("expected a pair such as -1,0 but found {}", Quote(word));
    pairs->emplace_back(ToNumber<int32>(both[0]), ToNumber<int32>(both[1]));
  }
}

void SameWidth::VisitDim(Fields& fields) {
  fields("Dim", &dim_, Fields::kRequired);
  CheckedInt("dim", dim_);
}

}  // namespace doppio::detail::nnet3
