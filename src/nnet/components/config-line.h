/// Parsing a line of the config files of Kaldi's nnet-init.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "doppio/base/types.h"

namespace doppio::detail {

/// One line of a net's config: a component type, then name=value words. Each value is taken once;
/// one without a fallback is required.
class ConfigLine {
 public:
  /// Files that the line names are looked for under the working directory, then under `folder`.
  ConfigLine(std::string_view text, std::filesystem::path folder);

  const std::string& Type() const { return type_; }
  bool Has(const std::string& name) const { return values_.count(name) > 0; }

  int32 TakeInt(const std::string& name, std::optional<int32> fallback = std::nullopt);
  float TakeFloat(const std::string& name, float fallback);
  /// Separated by colons.
  std::vector<int32> TakeInts(const std::string& name);
  std::filesystem::path TakeFile(const std::string& name);

  /// Throws if any value is left.
  void CheckAllTaken() const;

 private:
  std::string Take(const std::string& name);

  std::string type_;
  std::map<std::string, std::string> values_;
  std::filesystem::path folder_;
};

}  // namespace doppio::detail
