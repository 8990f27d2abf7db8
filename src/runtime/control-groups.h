/// The limits that containers and batch systems set through Linux's control groups.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "doppio/base/types.h"

namespace doppio::detail {

/// The number after the word `key` in a file of /proc or /sys, or with no key the first.
std::optional<int64> NumberIn(const std::filesystem::path& path, std::string_view key = "");

// Each gives the least over the process's groups and those above them, and the largest number if
// there is no limit. `root` is the folder that has proc and sys.

/// The bytes that the process may still take.
int64 FreeInControlGroups(const std::filesystem::path& root = "/");
/// The quota of processor time, in cores, rounded up.
int32 CoresInControlGroups(const std::filesystem::path& root = "/");

}  // namespace doppio::detail
