/// The name=value pairs of one line of a net's config.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "doppio/base/types.h"

namespace doppio {

/// The two generations of Kaldi's nets, which differ in their configs and their files.
enum class NnetFormat { kNnet2, kNnet3 };

/// A first word, and then pairs name=value. Each value is taken once; one that has no fallback is
/// required.
class DOPPIO_API ConfigLine {
 public:
  /// Files that the line names are looked for under the working directory, then under `folder`.
  ConfigLine(std::string_view text, std::filesystem::path folder, NnetFormat format);

  /// The first word.
  const std::string& Type() const { return type_; }
  bool Has(const std::string& name) const { return values_.count(name) > 0; }

  std::string TakeText(const std::string& name);
  int32 TakeInt(const std::string& name, std::optional<int32> fallback = std::nullopt);
  float TakeFloat(const std::string& name, std::optional<float> fallback = std::nullopt);
  bool TakeBool(const std::string& name, std::optional<bool> fallback = std::nullopt);
  /// Separated by commas or colons.
  std::vector<int32> TakeInts(const std::string& name);
  std::filesystem::path TakeFile(const std::string& name);

  /// Throws if any value is left.
  void CheckAllTaken() const;

 private:
  void Add(std::string_view name, std::string_view value);
  void AddWords(std::string_view pairs, std::string_view line);
  void AddPhrases(std::string_view pairs);

  std::string type_;
  std::map<std::string, std::string> values_;
  std::filesystem::path folder_;
};

}  // namespace doppio
