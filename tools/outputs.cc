#include "outputs.h"

#include "doppio/base/check.h"

namespace doppio::tools {

void CheckOutputs(const std::vector<std::string>& outputs, std::vector<std::string> inputs) {
  namespace fs = std::filesystem;
  std::erase(inputs, "-");
  std::error_code ignored;
  const auto resolved = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path), ignored);
  };
  for (const std::string& path : outputs) {
    if (path.empty()) continue;
    for (const std::string& other : inputs) {
      if (!other.empty() && !fs::is_other(path, ignored) && resolved(path) == resolved(other)) {
        detail::Fail("{}: is named twice, and one of the two would be lost", path);
      }
    }
    inputs.push_back(path);
    if (!fs::is_other(path, ignored)) detail::Output trial(detail::FileOrStandard(path));
  }
}

detail::Output* OutputSet::Open(const std::string& path) {
  return &outputs_.emplace_back(detail::FileOrStandard(path));
}

void OutputSet::Close() {
  for (detail::Output& output : outputs_) output.Flush();
  for (detail::Output& output : outputs_) output.Close();
}

}  // namespace doppio::tools
