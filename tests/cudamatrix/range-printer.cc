// A profiler that NVTX loads through NVTX_INJECTION64_PATH. It prints the ranges to standard error.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cstdio>

namespace {

int Push(const char* name) { return std::fprintf(stderr, "<%s ", name); }
int Pop() { return std::fprintf(stderr, "> "); }

int PushInDomain(nvtxDomainHandle_t /*domain*/, const nvtxEventAttributes_t* range) {
  return Push(range->message.ascii);
}
int PopInDomain(nvtxDomainHandle_t /*domain*/) { return Pop(); }

}  // namespace

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  const auto set = [&](NvtxCallbackModule module, int id, auto* function) {
    NvtxFunctionTable table = nullptr;
    unsigned int size = 0;
    callbacks->GetModuleFunctionTable(module, &table, &size);
    *table[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  };
  set(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushA, Push);
  set(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePop, Pop);
  set(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePushEx, PushInDomain);
  set(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePop, PopInDomain);
  return 1;
}
