/// How much memory is free, for work that sizes itself or refuses early.
#pragma once

#include <string>

#include "doppio/base/error.h"
#include "doppio/base/types.h"
#include "doppio/runtime/space.h"

namespace doppio::detail {

/// It is the GPU's memory that ran out, so the CPU may still do the work.
class DOPPIO_INTERNAL GpuFullError : public OutOfMemoryError {
 public:
  using OutOfMemoryError::OutOfMemoryError;
};

/// In bytes. On the host it is the least of what the system can spare without swapping, and of what
/// the process's control groups and its limit on address space leave.
DOPPIO_INTERNAL int64 FreeBytes(Host space);
DOPPIO_INTERNAL int64 FreeBytes(Device space);

/// Such as "1.5 GB".
DOPPIO_INTERNAL std::string DescribeBytes(double bytes);

}  // namespace doppio::detail
