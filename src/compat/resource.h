/// What lies behind a Handle.
#pragma once

#include <exception>
#include <memory>

#include "base/check.h"
#include "doppio/compat/alone/handle.h"
#include "io/stream/child.h"

namespace doppio::compat {

class Resource {
 public:
  /// From now on exit(0), which runs no destructor of the stack, closes the resource too.
  static Handle Own(std::unique_ptr<Resource> resource);

  virtual ~Resource() = default;

  /// Throws if the resource has failed, or fails now. Only the first call does anything.
  void Close();
  /// As Close, but a failure ends the process. A forked process leaves the resource alone.
  void CloseOrExit() noexcept;

  /// Whether an exception that is younger than the resource is passing.
  bool IsUnwinding() const { return std::uncaught_exceptions() > exceptions_; }

 private:
  virtual void Finish() = 0;

  bool is_closed_ = false;
  int exceptions_ = std::uncaught_exceptions();
  detail::Maker maker_;
};

/// Empties the handle. Warns, and returns false, if its resource fails.
bool CloseAndTell(Handle* handle);

/// The handle's resource, as what it is known to be. Throws if there is none.
template <class Kind>
Kind& Opened(const char* call, const Handle& handle) {
  if (handle == nullptr) {
    detail::Fail("{}: the table or stream is not open; was its name empty?", call);
  }
  return static_cast<Kind&>(*handle);
}

}  // namespace doppio::compat
