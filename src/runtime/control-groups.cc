#include "runtime/control-groups.h"

#include <algorithm>
#include <fstream>
#include <string>

#include "base/text.h"

namespace doppio::detail {
namespace {

namespace fs = std::filesystem;

/// Calls visit(folder, is_v2) for the controller's group of this process, and each group above it.
template <class Visit>
void ForEachGroup(const fs::path& root, std::string_view controller, Visit visit) {
  std::ifstream in(root / "proc/self/cgroup");
  for (std::string line; std::getline(in, line);) {  // Such as "4:cpu,cpuacct:/job/7".
    const size_t colon = line.find(":/");
    const bool is_v2 = line.starts_with("0::");
    const auto words = Split(std::string_view(line).substr(0, colon), ":,");
    if (!is_v2 && std::ranges::count(words, controller) == 0) continue;
    const fs::path mount = root / "sys/fs/cgroup" / (is_v2 ? "" : controller);
    for (fs::path group = line.substr(colon + 2);; group = group.parent_path()) {
      visit(mount / group, is_v2);
      if (!group.has_relative_path()) break;
    }
  }
}

}  // namespace

std::optional<int64> NumberIn(const fs::path& path, std::string_view key) {
  std::ifstream in(path);
  for (std::string word; !key.empty() && in >> word && word != key;) {
  }
  int64 number = 0;
  return in >> number ? std::optional(number) : std::nullopt;
}

// Cached files count towards a group's use, but give way. So only anonymous memory is taken off.
int64 FreeInControlGroups(const fs::path& root) {
  int64 least = INT64_MAX;
  ForEachGroup(root, "memory", [&](const fs::path& group, bool is_v2) {
    if (const auto limit = NumberIn(group / (is_v2 ? "memory.max" : "memory.limit_in_bytes"))) {
      const auto used = NumberIn(group / "memory.stat", is_v2 ? "anon" : "total_rss");
      least = Smaller(least, *limit - used.value_or(0));
    }
  });
  return least;
}

int32 CoresInControlGroups(const fs::path& root) {
  int64 least = INT32_MAX;
  ForEachGroup(root, "cpu", [&](const fs::path& group, bool is_v2) {
    int64 quota = 0, period = 0;  // With no limit the quota reads "max", or -1.
    if (is_v2) {
      std::ifstream(group / "cpu.max") >> quota >> period;
    } else {
      quota = NumberIn(group / "cpu.cfs_quota_us").value_or(0);
      period = NumberIn(group / "cpu.cfs_period_us").value_or(0);
    }
    if (quota > 0 && period > 0) least = Smaller(least, CeilDiv(quota, period));
  });
  return static_cast<int32>(least);
}

}  // namespace doppio::detail
