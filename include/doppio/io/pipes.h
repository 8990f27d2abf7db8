/// The permission to run commands that stand in place of file names.
#pragma once

namespace doppio {

/// Which names such as "gunzip -c a.gz |" are run by the shell. Any other is an error.
enum class Pipes {
  kNone,
  kDirect,  ///< those that the caller passes, but not those that an scp file lists
  kAll,     ///< an scp file then needs the same trust as a shell script
};

}  // namespace doppio
