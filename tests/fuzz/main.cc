// libFuzzer's entry points. DOPPIO_FUZZ_TARGET names the target.

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "doppio/base/error.h"
#include "doppio/runtime/threads.h"
#include "fuzz/targets.h"

namespace {
const doppio::test::FuzzTarget* chosen = nullptr;
}

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  doppio::SetNumThreads(1);
  const char* name = std::getenv("DOPPIO_FUZZ_TARGET");
  for (const auto& target : doppio::test::FuzzTargets()) {
    if (name != nullptr && std::string_view(name) == target.name) chosen = &target;
  }
  if (chosen != nullptr) return 0;
  std::fputs("DOPPIO_FUZZ_TARGET must name a folder of tests/fuzz/corpus\n", stderr);
  std::exit(1);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    chosen->run({reinterpret_cast<const char*>(data), size});
  } catch (const doppio::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is no fault.
  }
  return 0;
}
