#include "doppio/runtime/room.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <optional>

#include "doppio/runtime/gpu.h"

namespace doppio::detail {
namespace {

namespace fs = std::filesystem;

/// The number after the word `key`, or with none the first.
std::optional<int64> NumberIn(const fs::path& path, std::string_view key = "") {
  std::ifstream in(path);
  for (std::string word; !key.empty() && in >> word && word != key;) {
  }
  int64 number = 0;
  return in >> number ? std::optional(number) : std::nullopt;
}

/// Cached files count towards a group's use, but give way. So only anonymous memory is taken off.
int64 FreeInControlGroups() {
  int64 least = INT64_MAX;
  std::ifstream in("/proc/self/cgroup");
  for (std::string line; std::getline(in, line);) {
    const bool is_v2 = line.starts_with("0::");
    if (!is_v2 && line.find(":memory:") == std::string::npos) continue;
    const fs::path root = is_v2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (fs::path group = line.substr(line.find(":/") + 2);; group = group.parent_path()) {
      if (const auto limit =
              NumberIn(root / group / (is_v2 ? "memory.max" : "memory.limit_in_bytes"))) {
        const auto used = NumberIn(root / group / "memory.stat", is_v2 ? "anon" : "total_rss");
        least = Smaller(least, *limit - used.value_or(0));
      }
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

}  // namespace

int64 FreeBytes(Host /*space*/) {
  int64 least = FreeInControlGroups();
  if (const auto kib = NumberIn("/proc/meminfo", "MemAvailable:"))
    least = Smaller(least, *kib << 10);
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < INT64_MAX) {
    const int64 mapped = NumberIn("/proc/self/status", "VmSize:").value_or(0) << 10;
    least = Smaller(least, static_cast<int64>(limit.rlim_cur) - mapped);
  }
  return Larger<int64>(least, 0);
}

int64 FreeBytes(Device space) {
  if (!OnGpu(space)) return FreeBytes(Host{});
  const gpu::MemoryUsage usage = gpu::GetMemoryUsage();
  return static_cast<int64>(usage.free + usage.reserved - usage.used);
}

std::string DescribeBytes(double bytes) {
  const int thousands = std::clamp(static_cast<int>(std::log10(bytes + 1)) / 3, 1, 6);
  return fmt::format("{:.1f} {}B", bytes / std::pow(1000, thousands), " kMGTPE"[thousands]);
}

}  // namespace doppio::detail
