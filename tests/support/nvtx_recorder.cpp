// A profiler as NVTX sees one. Named in NVTX_INJECTION64_PATH, it prints each range.

#include <cstdio>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

namespace {

int push(const char* name) {
  return std::fprintf(stderr, "nvtx push %s\n", name);
}

int pop() {
  return std::fprintf(stderr, "nvtx pop\n");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks this name up
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const auto* const callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable functions = nullptr;
  unsigned count = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &functions, &count) == 0) {
    return 0;
  }
  *functions[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *functions[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}
