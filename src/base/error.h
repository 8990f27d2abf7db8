#pragma once

#include <stdexcept>

namespace doppio {

/// What the library throws. The message names the call or the file, and the values at fault.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// Kaldi's name for what().
  const char* KaldiMessage() const { return what(); }
};

using KaldiFatalError = Error;

/// Host or GPU memory ran out. The library stays usable.
class OutOfMemoryError : public Error {
 public:
  using Error::Error;
};

/// A call that the host must wait for was made while a CuGraph was recording.
class MustWaitError : public Error {
 public:
  using Error::Error;
};

/// Training met an infinity or a NaN.
class DivergenceError : public Error {
 public:
  using Error::Error;
};

}  // namespace doppio
