#include "doppio/base/log.h"

#include <fmt/core.h>

#include <atomic>
#include <iostream>
#include <map>
#include <mutex>
#include "doppio/base/version.h"

namespace doppio {
namespace {

std::atomic<int32> verbose_level{0};
const char* kaldi_program = nullptr;

void WriteLine(const char* kaldi_kind, const char* own_kind, std::string_view message) {
  std::cerr << (kaldi_program == nullptr ? fmt::format("doppio: {}{}\n", own_kind, message)
                                         : fmt::format("{} ({}[{}]) {}\n", kaldi_kind,
                                                       kaldi_program, Version(), message));
}

void WriteWarning(std::string_view message) { WriteLine("WARNING", "warning: ", message); }

struct Repeats {
  int64 count = 0;
  std::string last;
};

std::mutex cap_mutex;
int caps = 0;
std::map<std::pair<std::string_view, int>, Repeats> repeats_by_call;

}  // namespace

int32 GetVerboseLevel() { return verbose_level.load(std::memory_order_relaxed); }

void SetVerboseLevel(int32 level) { verbose_level = level; }

void detail::LogAsKaldiProgram(const char* name) { kaldi_program = name; }

void detail::Log(std::string_view message) { WriteLine("LOG", "", message); }

void detail::LogError(std::string_view message) { WriteLine("ERROR", "error: ", message); }

void detail::Warn(std::string_view message, const char* file, int line) {
  if (const std::lock_guard lock(cap_mutex); caps > 0 && GetVerboseLevel() < 1) {
    Repeats& repeats = repeats_by_call[{file, line}];
    if (++repeats.count > WarningCap::kShown) {
      repeats.last = message;
      return;
    }
  }
  WriteWarning(message);
}

detail::WarningCap::WarningCap() {
  const std::lock_guard lock(cap_mutex);
  ++caps;
}

detail::WarningCap::~WarningCap() {  // NOLINT(bugprone-exception-escape)
  const std::lock_guard lock(cap_mutex);
  if (--caps > 0) return;
  for (const auto& [call, repeats] : repeats_by_call) {
    if (repeats.count <= kShown) continue;
    WriteWarning(fmt::format("{} more of one kind were left out, of which the last was: {}",
                             repeats.count - kShown, repeats.last));
  }
  repeats_by_call.clear();
}

}  // namespace doppio
