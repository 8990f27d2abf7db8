#include "doppio/base/log.h"

#include <fmt/core.h>

#include <atomic>
#include <iostream>
#include <map>
#include <mutex>
#include "doppio/base/version.h"

namespace doppio {
namespace {

using detail::Severity;

int32 own_verbose_level = 0;
int32* shared_verbose_level = &own_verbose_level;
void (*kaldi_logger)(Severity, std::string_view) = nullptr;
const char* kaldi_program = nullptr;

void WriteLine(Severity severity, std::string_view message) {
  constexpr const char* kOwnKinds[] = {"", "warning: ", "error: "};
  constexpr const char* kKaldiKinds[] = {"LOG", "WARNING", "ERROR"};
  if (kaldi_logger != nullptr) return kaldi_logger(severity, message);
  const int kind = static_cast<int>(severity);
  std::cerr << (kaldi_program == nullptr ? fmt::format("doppio: {}{}\n", kOwnKinds[kind], message)
                                         : fmt::format("{} ({}[{}]) {}\n", kKaldiKinds[kind],
                                                       kaldi_program, Version(), message));
}

void WriteWarning(std::string_view message) { WriteLine(Severity::kWarning, message); }

struct Repeats {
  int64 count = 0;
  std::string last;
};

std::mutex cap_mutex;
int caps = 0;
std::map<std::pair<std::string_view, int>, Repeats> repeats_by_call;

}  // namespace

int32 GetVerboseLevel() {
  return std::atomic_ref(*shared_verbose_level).load(std::memory_order_relaxed);
}

void SetVerboseLevel(int32 level) { std::atomic_ref(*shared_verbose_level).store(level); }

bool detail::JoinKaldi(int32* verbose_level, void (*write)(Severity, std::string_view)) {
  shared_verbose_level = verbose_level;
  kaldi_logger = write;
  return true;
}

bool detail::HasJoinedKaldi() { return kaldi_logger != nullptr; }

void detail::LogAsKaldiProgram(const char* name) { kaldi_program = name; }

void detail::Log(std::string_view message) { WriteLine(Severity::kLog, message); }

void detail::LogError(std::string_view message) { WriteLine(Severity::kError, message); }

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
