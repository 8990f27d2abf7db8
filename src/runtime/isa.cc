#include "doppio/runtime/isa.h"

#include <strings.h>

#include <array>
#include <atomic>
#include <cstdlib>

#include "base/check.h"
#include "base/text.h"

namespace doppio::detail {
namespace {

constexpr std::array kNames = {"baseline", "avx2", "avx512"};

Isa Supported(Isa isa) {
  if (isa > BestIsa()) {
    Fail("this processor or this build lacks {}; the best it has is {}", IsaName(isa),
         IsaName(BestIsa()));
  }
  return isa;
}

Isa IsaFromEnvironment() {
  const char* name = std::getenv("DOPPIO_ISA");
  if (name == nullptr || *name == '\0') return BestIsa();
  return WithLocation("DOPPIO_ISA", [name] {
    for (size_t i = 0; i < kNames.size(); ++i) {
      if (strcasecmp(name, kNames[i]) == 0) return Supported(static_cast<Isa>(i));
    }
    Fail("{} is not baseline, avx2 or avx512", Quote(name));
  });
}

std::atomic<Isa>& Active() {
  static std::atomic<Isa> isa{IsaFromEnvironment()};
  return isa;
}

}  // namespace

std::string_view IsaName(Isa isa) { return kNames.at(static_cast<size_t>(isa)); }

Isa BestIsa() {
#if DOPPIO_HAVE_AVX
  // These match the compiler flags in src/kernels/CMakeLists.txt.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::kBaseline;
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return avx512 ? Isa::kAvx512 : Isa::kAvx2;
#else
  return Isa::kBaseline;
#endif
}

Isa ActiveIsa() { return Active().load(std::memory_order_relaxed); }

void SetIsa(Isa isa) { Active() = Supported(isa); }

}  // namespace doppio::detail
