// Compiled once for each instruction set, with DOPPIO_TARGET_ISA naming it.

#include "doppio/kernels/cpu/map-rows.h"
#include "doppio/kernels/cpu/map.h"
#include "doppio/kernels/cpu/reduce.h"
#include "kernels/cpu/computed-readers.h"
#include "kernels/cpu/copy.h"
#include "kernels/cpu/for-each.h"
#include "kernels/cpu/reduce-groups.h"
#include "kernels/cpu/transpose-band.h"
#include "kernels/kernel-list.h"

namespace doppio::detail::kernels::cpu {

template <Isa kIsa, class Engine, class... Args>
void RunWith(Engine engine, Args... args) {
  Execute(engine, args...);
}

#define DOPPIO_INSTANTIATE(...) template void RunWith<Isa::DOPPIO_TARGET_ISA>(__VA_ARGS__);
DOPPIO_IN_BOTH_PRECISIONS(DOPPIO_MAP_KERNELS, DOPPIO_INSTANTIATE)
DOPPIO_IN_BOTH_PRECISIONS(DOPPIO_ROW_KERNELS, DOPPIO_INSTANTIATE)
DOPPIO_IN_BOTH_PRECISIONS(DOPPIO_REDUCE_KERNELS, DOPPIO_INSTANTIATE)
DOPPIO_IN_BOTH_PRECISIONS(DOPPIO_FOR_EACH_KERNELS, DOPPIO_INSTANTIATE)
DOPPIO_INTEGER_KERNELS(DOPPIO_INSTANTIATE)
DOPPIO_INSTANTIATE(TransposeEngine, View<float>, float*)
DOPPIO_INSTANTIATE(TransposeEngine, View<double>, double*)

}  // namespace doppio::detail::kernels::cpu
