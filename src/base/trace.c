#include "base/trace.h"

#if JETPEG_NVTX
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) (void)(name)
#define nvtxRangePop()
#endif

void trace_begin(const char *name) {
    nvtxRangePushA(name);
}

void trace_end(void) {
    nvtxRangePop();
}
