/// Choosing the instruction set for the CPU's engines at run time.
#pragma once

#include <string_view>

#include "doppio/base/export.h"

namespace doppio::detail {

/// The instruction sets that the CPU engines are compiled for, each including those before it.
enum class Isa { kBaseline, kAvx2, kAvx512 };

/// "baseline", "avx2" or "avx512".
DOPPIO_INTERNAL std::string_view IsaName(Isa isa);

/// The best one that this processor runs.
DOPPIO_INTERNAL Isa BestIsa();

/// The one in use: what SetIsa chose, else what DOPPIO_ISA names, else the best.
DOPPIO_API Isa ActiveIsa();

/// Throws if the processor lacks it.
DOPPIO_INTERNAL void SetIsa(Isa isa);

}  // namespace doppio::detail
