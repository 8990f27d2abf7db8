/// The GPU's entry point for the engines of kernel-list.h, and the macro that instantiates it.
#pragma once

#include "doppio/kernels/cuda/map-rows.cuh"
#include "doppio/kernels/cuda/map.cuh"
#include "doppio/kernels/cuda/reduce-all.cuh"
#include "doppio/kernels/cuda/reduce-cols.cuh"
#include "doppio/kernels/cuda/reduce-rows.cuh"
#include "kernels/cuda/for-each.cuh"
#include "kernels/cuda/gather-cols.cuh"
#include "kernels/cuda/reduce-groups.cuh"
#include "kernels/kernel-list.h"

namespace doppio::detail::kernels::cuda {

template <class Engine, class... Args>
void Run(Engine engine, Args... args) {
  Execute(engine, args...);
}

}  // namespace doppio::detail::kernels::cuda

#define DOPPIO_INSTANTIATE(...) template void Run(__VA_ARGS__);
