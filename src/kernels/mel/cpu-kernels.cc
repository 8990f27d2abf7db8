// Compiled once for each instruction set, with DOPPIO_TARGET_ISA naming it.

#include "kernels/engines.h"
#include "kernels/mel/cpu.h"

namespace doppio::detail::kernels::cpu {

template <Isa kIsa, class Engine, class... Args>
void RunWith(Engine engine, Args... args) {
  Execute(engine, args...);
}

template void RunWith<Isa::DOPPIO_TARGET_ISA>(MelEngine, MelPlan, MelGroup);

}  // namespace doppio::detail::kernels::cpu
