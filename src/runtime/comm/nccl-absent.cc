// nccl.h for a build without NCCL's header.

#include "base/check.h"
#include "runtime/comm/nccl.h"

namespace doppio::detail::gpu {
namespace {

[[noreturn]] void NoNccl() { Fail("this build of doppio has no NCCL support"); }

}  // namespace

void Ring::Load() { NoNccl(); }
std::string Ring::NewId() { NoNccl(); }
std::unique_ptr<Ring> Ring::Join(const std::string& /*id*/, int32 /*rank*/, int32 /*size*/) {
  NoNccl();
}

}  // namespace doppio::detail::gpu
