#pragma once

#include <string_view>

#include "doppio/base/types.h"

namespace doppio {

/// Starts at 0. From 1 up, every GPU call waits for its work, which Kaldi's timing code relies on.
int32 GetVerboseLevel();
void SetVerboseLevel(int32 level);

namespace detail {

/// What each line starts with; at first "doppio". Set it before any thread starts.
void SetLogName(const char* name);

/// Each writes one line to standard error.
void Log(std::string_view message);
void Warn(std::string_view message);

}  // namespace detail
}  // namespace doppio
