/// Finds out whether mpirun or srun started this process as one of several, and joins the others.
#pragma once

#include "runtime/comm/transport.h"

namespace doppio::detail {

/// Null for a lone process. Throws if there are others that cannot be reached.
Transport* JoinLaunchedProcesses();

}  // namespace doppio::detail
