/// What KALDI_LOG and its kin expand to: `Print{} & LogLine(...).Stream() << a << b`.
#pragma once

#include <sstream>
#include <string>
#include <string_view>

#include "doppio/base/export.h"

namespace doppio::detail {

class DOPPIO_API LogLine : private std::ostringstream {
 public:
  LogLine(std::string_view kind, const char* function, const char* file, int line);

  std::ostream& Stream() { return *this; }

  /// Print and Throw each take a Stream(), and write its line to standard error. Throw then throws
  /// the message as an Error.
  struct Print {
    void operator&(std::ostream& stream) const;
  };
  struct Throw {
    [[noreturn]] void operator&(std::ostream& stream) const;
  };

  [[noreturn]] static void Abort(const char* condition, const char* function, const char* file,
                                 int line);

 private:
  std::string heading_;
};

}  // namespace doppio::detail
