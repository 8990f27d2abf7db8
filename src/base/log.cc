#include "doppio/base/log.h"

#include <fmt/core.h>

#include <atomic>
#include <iostream>

namespace doppio {
namespace {

std::atomic<int32> verbose_level{0};

}  // namespace

int32 GetVerboseLevel() { return verbose_level.load(std::memory_order_relaxed); }

void SetVerboseLevel(int32 level) { verbose_level = level; }

void detail::Log(std::string_view message) { std::cerr << fmt::format("doppio: {}\n", message); }

void detail::Warn(std::string_view message) { Log(fmt::format("warning: {}", message)); }

}  // namespace doppio
