#include "device/kernels.h"

#ifdef _WIN32
#define ENTER_SECTION ".section .rdata,\"dr\""
#define LEAVE_SECTION ".text"
#define HIDDEN
#else
#define ENTER_SECTION ".pushsection .rodata"
#define LEAVE_SECTION ".popsection"
#define HIDDEN __attribute__((visibility("hidden")))
#endif

/* The assembler finds the files in the build folder. A zero byte ends each. */
#define EMBED(symbol, file)                                                                        \
    __asm__(ENTER_SECTION "\n.balign 16\n" #symbol ":\n.incbin \"" file                            \
                          "\"\n.byte 0\n" LEAVE_SECTION);                                          \
    extern const char(symbol)[] HIDDEN;

#define EMBED_PROGRAM(name)                                                                        \
    EMBED(name##_source, #name ".opencl") EMBED(name##_fatbin, #name ".fatbin")
#define PROGRAM_CODE(name) {name##_source, name##_fatbin},
#define KERNEL_NAME(program, name) {PROGRAM_##program, #name},

EACH_PROGRAM(EMBED_PROGRAM)

const struct program_code PROGRAMS[PROGRAM_COUNT] = {EACH_PROGRAM(PROGRAM_CODE)};
const struct kernel_name KERNELS[KERNEL_COUNT] = {EACH_KERNEL(KERNEL_NAME)};
