#include "runtime/memory/free-memory.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>

#include "runtime/control-groups.h"
#include "runtime/gpu.h"

namespace doppio::detail {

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
