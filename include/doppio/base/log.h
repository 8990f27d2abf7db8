/// The verbose level, and the messages that the library writes to standard error.
#pragma once

#include <string_view>

#include "doppio/base/types.h"

namespace doppio {

/// Starts at 0. From 1 up, every GPU call waits for its work, which Kaldi's timing code relies on.
DOPPIO_API int32 GetVerboseLevel();
DOPPIO_API void SetVerboseLevel(int32 level);

namespace detail {

/// From now on lines start as Kaldi's do, such as "WARNING (NAME[VERSION])", since its scripts
/// search their logs for that. Call it before any thread starts.
DOPPIO_API void LogAsKaldiProgram(const char* name);

enum class Severity { kLog, kWarning, kError };

/// From now on the verbose level is that variable, and `write` gets the library's lines. The
/// headers for Kaldi's programs call it before main. Returns true.
DOPPIO_API bool JoinKaldi(int32* verbose_level, void (*write)(Severity, std::string_view));
DOPPIO_API bool HasJoinedKaldi();

/// Each writes one line to standard error.
DOPPIO_API void Log(std::string_view message);
DOPPIO_API void LogError(std::string_view message);
/// Writes a warning. Those from one line of the source count as one kind, for WarningCap.
DOPPIO_API void Warn(std::string_view message, const char* file = __builtin_FILE(),
                     int line = __builtin_LINE());

/// While one lives, only the first warnings of each kind are written, unless the verbose level is 1
/// or more. When the last one ends, it says how many were left out.
class DOPPIO_API WarningCap {
 public:
  static constexpr int64 kShown = 10;

  WarningCap();
  WarningCap(const WarningCap&) = delete;
  WarningCap& operator=(const WarningCap&) = delete;
  ~WarningCap();
};

}  // namespace detail
}  // namespace doppio
