/// Kaldi's names for streams and tables.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "doppio/base/types.h"
#include "doppio/io/pipes.h"

namespace doppio::detail {

/// An rxfilename or a wxfilename, taken apart.
struct StreamName {
  enum Kind { kStandard, kCommand, kFile };

  Kind kind = kStandard;
  std::string text{};  ///< the command, or the path
  std::optional<int64> offset{};
};

/// A plain path, with none of Kaldi's rules but that "-" is the standard stream.
inline StreamName FileOrStandard(const std::string& path) {
  return path == "-" ? StreamName{} : StreamName{StreamName::kFile, path};
}

/// These throw if the name is invalid, or is a command that `pipes` forbids.
DOPPIO_INTERNAL StreamName ParseInputName(std::string_view name, Pipes pipes);
DOPPIO_INTERNAL StreamName ParseOutputName(std::string_view name, Pipes pipes);

/// Throws if `name`, which an scp file lists, is a command that `pipes` forbids.
void CheckListedName(std::string_view name, Pipes pipes);

struct Rspecifier {
  std::string name{};
  bool is_script = false;
  bool sorted = false;
  bool called_sorted = false;
  bool once = false;
  bool permissive = false;
  bool background = false;
};

struct Wspecifier {
  std::optional<std::string> archive{};
  std::optional<std::string> script{};  ///< with no archive, it is read
  bool binary = true;
  bool flush = false;
  bool permissive = false;
};

/// These throw, with the reason, if the text is not such a specifier.
DOPPIO_INTERNAL Rspecifier ParseRspecifier(std::string_view text);
DOPPIO_INTERNAL Wspecifier ParseWspecifier(std::string_view text);

}  // namespace doppio::detail
