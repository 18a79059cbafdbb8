/* base/cores.h on Windows. */
#include "base/cores.h"

#include <windows.h>

/* The mask is empty for a process that spans processor groups. */
unsigned core_count(void) {
    DWORD_PTR allowed = 0, all;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    return allowed ? (unsigned)__builtin_popcountll(allowed)
                   : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

double spin_seconds(void) {
    return 100e-6;
}
