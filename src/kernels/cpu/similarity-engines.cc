// Compiled once for each instruction set, with DOPPIO_TARGET_ISA naming it.

#include "doppio/kernels/cpu/for-each.h"
#include "doppio/kernels/cpu/jobs.h"
#include "doppio/kernels/sentences/cpu.h"
#include "doppio/kernels/sequences/cpu.h"
#include "doppio/kernels/similarity-kernel-list.h"

namespace doppio::detail::kernels::cpu {

template <Isa kIsa, class Engine, class... Args>
void RunWith(Engine engine, Args... args) {
  Execute(engine, args...);
}

#define DOPPIO_INSTANTIATE(...) template void RunWith<Isa::DOPPIO_TARGET_ISA>(__VA_ARGS__);
DOPPIO_SIMILARITY_KERNELS(DOPPIO_INSTANTIATE)

}  // namespace doppio::detail::kernels::cpu
