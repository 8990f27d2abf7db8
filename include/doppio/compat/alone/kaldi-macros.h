/// Kaldi's macros.
#pragma once

#include <cmath>

#include "doppio/base/log-line.h"
#include "doppio/base/log.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the caller's << must bind before the &.
#define DOPPIO_LOG_LINE(Action, kind)   \
  ::doppio::detail::LogLine::Action{} & \
      ::doppio::detail::LogLine(kind, __func__, __FILE__, __LINE__).Stream()
// NOLINTEND(bugprone-macro-parentheses)

#define KALDI_LOG DOPPIO_LOG_LINE(Print, "LOG")
#define KALDI_WARN DOPPIO_LOG_LINE(Print, "WARNING")
#define KALDI_ERR DOPPIO_LOG_LINE(Throw, "ERROR")
#define KALDI_VLOG(level)                 \
  ((level) > ::doppio::GetVerboseLevel()) \
      ? static_cast<void>(0)              \
      : DOPPIO_LOG_LINE(Print, "VLOG[" + std::to_string(level) + "]")

#define DOPPIO_ABORT_UNLESS(...)                                                    \
  do {                                                                              \
    if (!(__VA_ARGS__))                                                             \
      ::doppio::detail::LogLine::Abort(#__VA_ARGS__, __func__, __FILE__, __LINE__); \
  } while (false)

#ifdef NDEBUG
#define KALDI_ASSERT(...) static_cast<void>(__VA_ARGS__)
#else
#define KALDI_ASSERT(...) DOPPIO_ABORT_UNLESS(__VA_ARGS__)
#endif

#ifdef KALDI_PARANOID
#define KALDI_PARANOID_ASSERT(...) DOPPIO_ABORT_UNLESS(__VA_ARGS__)
#else
#define KALDI_PARANOID_ASSERT(...) static_cast<void>(__VA_ARGS__)
#endif

#define KALDI_COMPILE_TIME_ASSERT(...) static_assert(__VA_ARGS__, #__VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a class.
#define KALDI_DISALLOW_COPY_AND_ASSIGN(Class) \
  Class(const Class&) = delete;               \
  void operator=(const Class&) = delete
// NOLINTEND(bugprone-macro-parentheses)

#define KALDI_ISNAN std::isnan
#define KALDI_ISINF std::isinf
#define KALDI_ISFINITE std::isfinite

#ifndef M_2PI
#define M_2PI 6.283185307179586476925286766559
#endif
#ifndef M_LOG_2PI
#define M_LOG_2PI 1.8378770664093454835606594728112
#endif
