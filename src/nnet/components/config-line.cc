#include "nnet/components/config-line.h"

#include <cmath>

#include "base/check.h"
#include "base/text.h"
#include "io/stream/files.h"

namespace doppio::detail {
namespace {

int32 ToInt(const std::string& name, std::string_view text) {
  const auto value = ParseNumber<int32>(text);
  if (!value) Fail("{}: {} is not a whole number below 2^31", name, Quote(text));
  return *value;
}

}  // namespace

ConfigLine::ConfigLine(std::string_view text, std::filesystem::path folder)
    : folder_(std::move(folder)) {
  for (const std::string_view word : Split(text)) {
    if (word.starts_with('#')) break;
    if (type_.empty()) {
      type_ = word;
      continue;
    }
    const size_t equals = word.find('=');
    if (equals == 0 || equals == std::string_view::npos || equals + 1 == word.size()) {
      Fail("expected name=value, with no spaces, but found {} in {}", Quote(word), Quote(text));
    }
    const std::string name = OptionName(word.substr(0, equals));
    if (!values_.emplace(name, word.substr(equals + 1)).second)
      Fail("{} is given twice", Quote(name));
  }
}

std::string ConfigLine::Take(const std::string& name) {
  auto node = values_.extract(name);
  if (!node) Fail("{} needs {}=", type_, name);
  return std::move(node.mapped());
}

int32 ConfigLine::TakeInt(const std::string& name, std::optional<int32> fallback) {
  return fallback && !Has(name) ? *fallback : ToInt(name, Take(name));
}

float ConfigLine::TakeFloat(const std::string& name, float fallback) {
  if (!Has(name)) return fallback;
  const std::string text = Take(name);
  const auto value = ParseNumber<float>(text);
  if (!value || std::isnan(*value)) Fail("{}: {} is not a number", name, Quote(text));
  return *value;
}

std::vector<int32> ConfigLine::TakeInts(const std::string& name) {
  const std::string text = Take(name);
  std::vector<int32> values;
  for (const std::string_view piece : Split(text, ":")) values.push_back(ToInt(name, piece));
  return values;
}

std::filesystem::path ConfigLine::TakeFile(const std::string& name) {
  return FindFile(Take(name), folder_);
}

void ConfigLine::CheckAllTaken() const {
  if (!values_.empty()) Fail("{} does not take {} here", type_, Quote(values_.begin()->first));
}

}  // namespace doppio::detail
