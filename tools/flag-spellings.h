/// Accepting other tools' spellings of flags, by rewriting the arguments before CLI11 parses them.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

namespace doppio::tools {

/// Lets a flag have _ for -, as in Python and C++, and the reverse.
std::vector<std::string> WithOwnSpellings(const CLI::App& command, std::vector<std::string> words);

/// Rewrites the forms of a command's flags that Abseil takes and CLI11 does not: -flag, --noflag,
/// and --flag= for an empty value. It does the above too.
std::vector<std::string> FromAbseilSyntax(const CLI::App& command,
                                          const std::vector<std::string>& words);

}  // namespace doppio::tools
