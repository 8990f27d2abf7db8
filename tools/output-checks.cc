#include "output-checks.h"

#include "doppio/base/check.h"
#include "doppio/io/output.h"

namespace doppio::tools {

void CheckDistinct(const std::vector<std::string>& outputs, std::vector<std::string> inputs) {
  namespace fs = std::filesystem;
  std::erase(inputs, "-");
  std::erase(inputs, "");
  std::error_code ignored;
  const auto resolved = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path), ignored);
  };
  for (const std::string& path : outputs) {
    if (path.empty() || path.starts_with("/dev/std") || fs::is_other(path, ignored)) continue;
    const bool exists = fs::exists(path, ignored);
    for (const std::string& other : inputs) {
      if (exists ? fs::equivalent(path, other, ignored) : resolved(path) == resolved(other)) {
        detail::Fail("{}: is named twice, and one of the two would be lost", path);
      }
    }
    inputs.push_back(path);
  }
}

void CheckOutputs(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs) {
  CheckDistinct(outputs, inputs);
  for (const std::string& path : outputs) {
    std::error_code ignored;
    if (path.empty() || std::filesystem::is_other(path, ignored)) continue;
    const detail::Output trial(detail::FileOrStandard(path));
  }
}

}  // namespace doppio::tools
