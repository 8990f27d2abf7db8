#include "kernels/engines.h"
#include "kernels/mel/gpu.cuh"

namespace doppio::detail::kernels::cuda {

template <class Engine, class... Args>
void Run(Engine engine, Args... args) {
  Execute(engine, args...);
}

template void Run(MelEngine, MelPlan, MelGroup);

}  // namespace doppio::detail::kernels::cuda
