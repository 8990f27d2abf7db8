// Compiled once for each instruction set, with DOPPIO_TARGET_ISA naming it.

#include "doppio/kernels/engines.h"
#include "doppio/kernels/mel/cpu.h"

namespace doppio::detail::kernels::cpu {

template <Isa kIsa, class Engine, class... Args>
void RunWith(Engine engine, Args... args) {
  Execute(engine, args...);
}

template void RunWith<Isa::DOPPIO_TARGET_ISA>(MelEngine, MelPlan, MelGroup);

}  // namespace doppio::detail::kernels::cpu
