/* The one choice between the CPU back end's portable loops and those in AVX2. */
#ifndef JP_CPU_AVX2_H
#define JP_CPU_AVX2_H

#include <stdbool.h>

/* Whether the processor has it, and JETPEG_AVX2 is not "off". */
bool uses_avx2(void);

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2")))
#else
#define AVX2
#endif

/* Defines the function `name`, which runs `loop` as the compiler has vectorised it for either. */
#define ALSO_IN_AVX2(name, loop, parameters, arguments)                                            \
    AVX2 __attribute__((flatten)) static void name##_in_avx2 parameters {                          \
        loop arguments;                                                                            \
    }                                                                                              \
    __attribute__((flatten)) static void name##_in_portable_c parameters {                         \
        loop arguments;                                                                            \
    }                                                                                              \
    static void name parameters {                                                                  \
        uses_avx2() ? name##_in_avx2 arguments : name##_in_portable_c arguments;                   \
    }

#endif
