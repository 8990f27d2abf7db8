/// What a command checks of its outputs before it does the work. Empty names are passed over.
#pragma once

#include <string>
#include <vector>

namespace doppio::tools {

/// Throws if an output is an input or another output, by any path or link.
void CheckDistinct(const std::vector<std::string>& outputs, std::vector<std::string> inputs);

/// The same, and also if an output cannot be replaced.
void CheckOutputs(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs);

}  // namespace doppio::tools
