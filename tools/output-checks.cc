#include "output-checks.h"

#include <filesystem>
#include <fstream>

#include "base/check.h"
#include "base/text.h"
#include "io/stream/output.h"

namespace doppio::tools {

void CheckWritable(const std::vector<std::string>& outputs) {
  for (const std::string& path : outputs) {
    std::error_code ignored;
    if (path.empty() || std::filesystem::is_other(path, ignored)) continue;
    const detail::Output trial(detail::FileOrStandard(path));
  }
}

void CheckIsEarlierOutput(const std::string& output, std::string_view lead, const char* kind) {
  std::error_code ignored;
  if (output == "-" || !std::filesystem::is_regular_file(output, ignored)) return;
  std::string found(lead.size(), '\0');
  std::ifstream in(output, std::ios::binary);
  if (in.read(found.data(), std::ssize(found)).gcount() == 0 || found == lead) return;
  detail::Fail("{}: is not {}, and would be lost; the last argument is the output", output, kind);
}

void CheckMayBecomeNpy(const std::string& output) {
  if (detail::LowerCase(output).ends_with(".npy")) return;
  CheckIsEarlierOutput(output, "\x93NUMPY", "a .npy file");
}

}  // namespace doppio::tools
