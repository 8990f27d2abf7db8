/// Throwing errors with formatted messages, and adding a location to those that pass by.
#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "doppio/base/error.h"

namespace doppio::detail {

template <class Exception = Error, class... Args>
[[noreturn, gnu::cold]] void Fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Exception(fmt::format(format, std::forward<Args>(args)...));
}

/// Within a handler of `error`: gives it a new message, and throws it on. It keeps its type, which
/// callers further up may act on.
template <class... Args>
[[noreturn, gnu::cold]] void Rethrow(Error& error, fmt::format_string<Args...> format,
                                     Args&&... args) {
  error = Error(fmt::format(format, std::forward<Args>(args)...));
  throw;
}

/// Runs `body`, and puts `location` (a file, a line) in front of the message of what it throws.
template <class Body>
auto WithLocation(std::string_view location, Body body) {
  try {
    return body();
  } catch (Error& error) {
    Rethrow(error, "{}: {}", location, error.what());
  }
}

}  // namespace doppio::detail

/// Throws "Call: message" unless the condition holds, in every kind of build.
#define DOPPIO_CHECK(condition, format, ...)                                                      \
  do {                                                                                            \
    if (!(condition)) ::doppio::detail::Fail("{}: " format, __func__ __VA_OPT__(, ) __VA_ARGS__); \
  } while (false)
