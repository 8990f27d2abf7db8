#include "runtime/trace.h"

#include <nvtx3/nvToolsExt.h>

namespace doppio::detail {
namespace {

nvtxDomainHandle_t Domain() {
  static auto* const kDomain = nvtxDomainCreateA("doppio");
  return kDomain;
}

}  // namespace

void PushRange(const char* name) { nvtxRangePushA(name); }

void PopRange() { nvtxRangePop(); }

CallRange::CallRange(const char* call) {
  nvtxEventAttributes_t range{};
  range.version = NVTX_VERSION;
  range.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  range.messageType = NVTX_MESSAGE_TYPE_ASCII;
  range.message.ascii = call;
  nvtxDomainRangePushEx(Domain(), &range);
}

CallRange::~CallRange() { nvtxDomainRangePop(Domain()); }

}  // namespace doppio::detail
