// Reads the settings of checkpoint version 1. The phrases here are that format's, and never change.

#include <algorithm>
#include <charconv>

#include "base/check.h"
#include "base/text.h"
#include "nnet/train/settings.h"

namespace doppio::detail {
namespace {

/// The last word of a phrase, which is in hexadecimal.
uint32 ChecksumIn(std::string_view phrase) {
  const std::string_view digits = phrase.substr(phrase.rfind(' ') + 1);
  uint32 checksum = 0;
  const auto [end, fault] = std::from_chars(digits.begin(), digits.end(), checksum, 16);
  if (fault != std::errc() || end != digits.end()) Fail("{} has no checksum", Quote(phrase));
  return checksum;
}

int64 CountIn(std::string_view phrase, size_t word) {
  const std::vector<std::string_view> words = Split(phrase);
  return ToNumber<int64>(word < words.size() ? words[word] : "");
}

Settings OptionValueIn(const std::string& phrase) {
  if (phrase == "true" || phrase == "false") return phrase == "true";
  if (phrase.find(" with the checksum ") != std::string::npos) return ChecksumIn(phrase);
  if (const auto whole = ParseNumber<uint64>(phrase)) return *whole;
  if (const auto real = ParseNumber<double>(phrase)) return *real;
  return phrase;
}

}  // namespace

Settings MigrateSettings(const nlohmann::json& phrases) {
  Settings settings = Settings::object();
  for (const auto& pair : phrases) {
    const std::string name = pair.at(0), phrase = pair.at(1);
    const std::string set = name.find("validation") == std::string::npos ? "train_" : "valid_";
    if (phrase == "not given") continue;
    if (name.starts_with("--")) {
      std::string key = name.substr(2);
      std::ranges::replace(key, '-', '_');
      settings[key] = OptionValueIn(phrase);
    } else if (name == "the number of ranks") {
      settings["ranks"] = CountIn(phrase, 0);
    } else if (name == "the set of classes") {  // "N with the checksum X"
      settings["classes"] = CountIn(phrase, 0);
      settings["classes_checksum"] = ChecksumIn(phrase);
    } else if (name.ends_with(" input")) {  // "N utterances of M frames with the checksum X"
      settings[set + "utterances"] = CountIn(phrase, 0);
      settings[set + "frames"] = CountIn(phrase, 3);
      settings[set + "features_checksum"] = ChecksumIn(phrase);
    } else if (name.ends_with(" targets")) {
      settings[set + "targets_checksum"] = ChecksumIn(phrase);
    } else {
      Fail("it has the unknown setting {}", Quote(name));
    }
  }
  return settings;
}

}  // namespace doppio::detail
