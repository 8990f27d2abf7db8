#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

namespace doppio::tools {

/// Rewrites the forms of a command's flags that Abseil takes and CLI11 does not: -flag, --noflag,
/// and
/// --flag= for an empty value. Dashes and underscores in a name may stand for each other.
std::vector<std::string> FromAbseilSyntax(const CLI::App& command,
                                          const std::vector<std::string>& words);

}  // namespace doppio::tools
