#include "mock_profiler.h"

#include <stdatomic.h>
#include <string.h>

#include <nvtx3/nvToolsExt.h>

static const char PREFIX[] = "jetpeg: ";

static atomic_uint begun, ended, misnamed, unmatched;
static _Thread_local int depth;

static int push_range(const char *name) {
    size_t length = strlen(PREFIX);
    begun++;
    misnamed += !name || strncmp(name, PREFIX, length) != 0 || !name[length];
    return depth++;
}

static int pop_range(void) {
    ended++;
    unmatched += depth <= 0;
    return --depth;
}

range_counts take_range_counts(void) {
    return (range_counts){.begun = atomic_exchange(&begun, 0),
                          .ended = atomic_exchange(&ended, 0),
                          .misnamed = atomic_exchange(&misnamed, 0),
                          .unmatched = atomic_exchange(&unmatched, 0)};
}

/* NVTX looks this up by its name, and takes zero as failure. */
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table);

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table) {
    const NvtxExportTableCallbacks *callbacks = get_export_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable slots;
    unsigned count;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &slots, &count)) return 0;
    *slots[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push_range;
    *slots[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop_range;
    return 1;
}
