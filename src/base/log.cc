#include "doppio/base/log.h"

#include <fmt/core.h>

#include <atomic>
#include <iostream>

namespace doppio {
namespace {

std::atomic<int32> verbose_level{0};
const char* log_name = "doppio";

}  // namespace

int32 GetVerboseLevel() { return verbose_level.load(std::memory_order_relaxed); }

void SetVerboseLevel(int32 level) { verbose_level = level; }

void detail::SetLogName(const char* name) { log_name = name; }

void detail::Log(std::string_view message) {
  std::cerr << fmt::format("{}: {}\n", log_name, message);
}

void detail::Warn(std::string_view message) { Log(fmt::format("warning: {}", message)); }

}  // namespace doppio
