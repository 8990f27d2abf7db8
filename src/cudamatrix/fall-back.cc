#include "cudamatrix/fall-back.h"

#include "doppio/base/log.h"
#include "runtime/memory/free-memory.h"

namespace doppio::detail {

void WithCpuFallBack(const std::function<void()>& work) {
  try {
    return work();
  } catch (const GpuFullError& error) {
    Log(std::string("using the CPU: ") + error.what());
  }
  SetDeviceOnGpu(false);
  work();
}

}  // namespace doppio::detail
