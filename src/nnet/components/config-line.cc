#include "doppio/nnet/config-line.h"

#include <cmath>

#include "base/check.h"
#include "base/text.h"
#include "io/stream/files.h"

namespace doppio {
namespace {

using detail::Fail;
using detail::kWhitespace;
using detail::Quote;
using detail::Trim;

int32 ToInt(const std::string& name, std::string_view text) {
  const auto value = detail::ParseNumber<int32>(Trim(text));
  if (!value) Fail("{}: {} is not a whole number below 2^31", name, Quote(text));
  return *value;
}

}  // namespace

ConfigLine::ConfigLine(std::string_view text, std::filesystem::path folder, NnetFormat format)
    : folder_(std::move(folder)) {
  const bool is_nnet3 = format == NnetFormat::kNnet3;
  const std::string_view line = Trim(is_nnet3 ? text.substr(0, text.find('#')) : text);
  if (!line.starts_with('#')) type_ = line.substr(0, line.find_first_of(kWhitespace));
  const std::string_view pairs = Trim(line.substr(type_.size()));
  is_nnet3 ? AddPhrases(pairs) : AddWords(pairs, text);
}

void ConfigLine::Add(std::string_view name, std::string_view value) {
  const std::string key = detail::OptionName(name);
  if (!values_.emplace(key, value).second) Fail("{} is given twice", Quote(key));
}

void ConfigLine::AddWords(std::string_view pairs, std::string_view line) {
  for (const std::string_view word : detail::Split(pairs)) {
    if (word.starts_with('#')) break;
    const size_t equals = word.find('=');
    if (equals == 0 || equals == std::string_view::npos || equals + 1 == word.size()) {
      Fail("expected name=value, with no spaces, but found {} in {}", Quote(word), Quote(line));
    }
    Add(word.substr(0, equals), word.substr(equals + 1));
  }
}

// A value may hold spaces. Unless it is quoted, it ends at the last blank before the next "=".
void ConfigLine::AddPhrases(std::string_view pairs) {
  constexpr size_t kNone = std::string_view::npos;
  while (!pairs.empty()) {
    const size_t equals = pairs.find('=');
    const std::string_view name = pairs.substr(0, equals);
    if (equals == 0 || equals == kNone || name.find_first_of(kWhitespace) != kNone) {
      Fail("expected name=value, with no space before the =, but found {}", Quote(pairs));
    }
    pairs.remove_prefix(equals + 1);
    size_t end = pairs.size();
    if (pairs.starts_with('"') || pairs.starts_with('\'')) {
      end = pairs.find(pairs[0], 1);
      if (end == kNone) Fail("the value of {} has no closing quote", Quote(name));
      Add(name, pairs.substr(1, end++ - 1));
    } else {
      if (const size_t next = pairs.find('='); next != kNone) {
        end = std::min(end, pairs.find_last_of(kWhitespace, next));
      }
      Add(name, Trim(pairs.substr(0, end)));
    }
    pairs = Trim(pairs.substr(end));
  }
}

std::string ConfigLine::TakeText(const std::string& name) {
  auto node = values_.extract(name);
  if (!node) Fail("{} needs {}=", type_, name);
  return std::move(node.mapped());
}

int32 ConfigLine::TakeInt(const std::string& name, std::optional<int32> fallback) {
  return fallback && !Has(name) ? *fallback : ToInt(name, TakeText(name));
}

float ConfigLine::TakeFloat(const std::string& name, std::optional<float> fallback) {
  if (fallback && !Has(name)) return *fallback;
  const std::string text = TakeText(name);
  const auto value = detail::ParseNumber<float>(text);
  if (!value || std::isnan(*value)) Fail("{}: {} is not a number", name, Quote(text));
  return *value;
}

bool ConfigLine::TakeBool(const std::string& name, std::optional<bool> fallback) {
  if (fallback && !Has(name)) return *fallback;
  const std::string text = detail::LowerCase(TakeText(name));
  if (!text.starts_with('t') && !text.starts_with('f')) {
    Fail("{}: {} is neither true nor false", name, Quote(text));
  }
  return text[0] == 't';
}

std::vector<int32> ConfigLine::TakeInts(const std::string& name) {
  const std::string text = TakeText(name);
  std::vector<int32> values;
  for (const std::string_view piece : detail::Split(text, ":,")) {
    values.push_back(ToInt(name, piece));
  }
  return values;
}

std::filesystem::path ConfigLine::TakeFile(const std::string& name) {
  return detail::FindFile(TakeText(name), folder_);
}

void ConfigLine::CheckAllTaken() const {
  if (!values_.empty()) Fail("{} does not take {} here", type_, Quote(values_.begin()->first));
}

}  // namespace doppio
