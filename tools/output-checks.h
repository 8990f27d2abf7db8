/// What a command checks of its outputs before it does the work, beyond what an OutputGuard does.
/// Empty names are passed over.
#pragma once

#include <string>
#include <vector>

namespace doppio::tools {

/// Throws if one cannot be replaced.
void CheckWritable(const std::vector<std::string>& outputs);

/// For an output that is the last of the arguments, and so may be the second of two inputs that a
/// pattern matched. Throws if it is a file that holds something which does not start with `lead`.
void CheckIsEarlierOutput(const std::string& output, std::string_view lead, const char* kind);

/// The same for an array. A file named .npy may hold anything.
void CheckMayBecomeNpy(const std::string& output);

}  // namespace doppio::tools
