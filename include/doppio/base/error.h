/// The exceptions that the library throws.
#pragma once

#include <stdexcept>

#include "doppio/base/export.h"

namespace doppio {

/// What the library throws. The message names the call or the file, and the values at fault.
class DOPPIO_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// Kaldi's name for what().
  const char* KaldiMessage() const { return what(); }
};

using KaldiFatalError = Error;

/// Host or GPU memory ran out. The library stays usable.
class DOPPIO_API OutOfMemoryError : public Error {
 public:
  using Error::Error;
};

/// A call that the host must wait for was made while a CuGraph was recording.
class DOPPIO_API MustWaitError : public Error {
 public:
  using Error::Error;
};

/// Training met an infinity or a NaN.
class DOPPIO_API DivergenceError : public Error {
 public:
  using Error::Error;
};

}  // namespace doppio
