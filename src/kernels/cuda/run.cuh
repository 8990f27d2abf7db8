#pragma once

#include "doppio/kernels/cuda/for-each.cuh"
#include "doppio/kernels/cuda/map-rows.cuh"
#include "doppio/kernels/cuda/map.cuh"
#include "doppio/kernels/cuda/reduce-all.cuh"
#include "doppio/kernels/cuda/reduce-cols.cuh"
#include "doppio/kernels/cuda/reduce-groups.cuh"
#include "doppio/kernels/cuda/reduce-rows.cuh"
#include "doppio/kernels/kernel-list.h"

namespace doppio::detail::kernels::cuda {

template <class Engine, class... Args>
void Run(Engine engine, Args... args) {
  Execute(engine, args...);
}

}  // namespace doppio::detail::kernels::cuda

#define DOPPIO_INSTANTIATE(...) template void Run(__VA_ARGS__);
