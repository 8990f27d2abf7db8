// Compiled once for each instruction set, with DOPPIO_TARGET_ISA naming it.

#include "kernels/cpu/blocks.h"
#include "kernels/cpu/for-each.h"
#include "kernels/similarity/kernel-list.h"
#include "kernels/similarity/sentences/cpu.h"
#include "kernels/similarity/sequences/cpu-join.h"
#include "kernels/similarity/sequences/cpu-sift.h"

namespace doppio::detail::kernels::cpu {

template <Isa kIsa, class Engine, class... Args>
void RunWith(Engine engine, Args... args) {
  Execute(engine, args...);
}

#define DOPPIO_INSTANTIATE(...) template void RunWith<Isa::DOPPIO_TARGET_ISA>(__VA_ARGS__);
DOPPIO_SIMILARITY_KERNELS(DOPPIO_INSTANTIATE)

}  // namespace doppio::detail::kernels::cpu
