#include "cpu/avx2.h"

#include <stdlib.h>
#include <string.h>

#include "base/system.h"

static bool is_used;

static void choose(void) {
#ifdef __x86_64__
    const char *setting = getenv("JETPEG_AVX2");
    is_used = __builtin_cpu_supports("avx2") && !(setting && strcmp(setting, "off") == 0);
#endif
}

bool uses_avx2(void) {
    static once choosing;
    run_once(&choosing, choose);
    return is_used;
}
