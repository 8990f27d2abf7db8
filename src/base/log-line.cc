#include "doppio/base/log-line.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <iostream>

#include "doppio/base/error.h"
#include "doppio/base/version.h"

namespace doppio::detail {

// The layout is Kaldi's, since its recipes search their logs for it.
LogLine::LogLine(std::string_view kind, const char* function, const char* file, int line) {
  const std::string_view path = file;
  heading_ = fmt::format("{} ({}[{}]:{}():{}:{})", kind, program_invocation_short_name, Version(),
                         function, path.substr(path.rfind('/') + 1), line);
}

void LogLine::Print::operator&(std::ostream& stream) const {
  const auto& line = static_cast<const LogLine&>(stream);
  std::cerr << fmt::format("{} {}\n", line.heading_, line.str());
}

void LogLine::Throw::operator&(std::ostream& stream) const {
  Print{} & stream;
  throw Error(static_cast<const LogLine&>(stream).str());
}

void LogLine::Abort(const char* condition, const char* function, const char* file, int line) {
  Print{} & LogLine("ASSERTION_FAILED", function, file, line).Stream()
                << "Assertion failed: (" << condition << ")";
  std::abort();
}

}  // namespace doppio::detail
