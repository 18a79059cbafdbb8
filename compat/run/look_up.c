/* Answers a program that looks the functions up in NVIDIA's library, wherever it opened that. */
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#ifdef __x86_64__
#define FIRST_GLIBC "GLIBC_2.2.5"
#else
#define FIRST_GLIBC "GLIBC_2.17"
#endif

/* By this the hardware route knows that the nvJPEG which it has opened has no engines. */
__attribute__((visibility("default"))) const char nvjpeg_of_jetpeg = 1;

typedef void *look_up(void *library, const char *name);

/* NPP's forms without a context use a stream that NVIDIA's library keeps for all its functions. */
static bool may_be_ours(const char *name) {
    return strncmp(name, "nvjpeg", strlen("nvjpeg")) == 0 ||
           (strncmp(name, "nppi", strlen("nppi")) == 0 && strstr(name, "_Ctx"));
}

static look_up *system_look_up(void) {
    static look_up *_Atomic found;
    if (!found) found = (look_up *)dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
    return found;
}

/* The last call must be compiled as a jump: RTLD_NEXT and RTLD_DEFAULT depend on the return
 * address, which must stay the caller's. */
__attribute__((visibility("default"))) void *dlsym(void *handle, const char *name) {
    look_up *find = system_look_up();
    if (handle != RTLD_NEXT && may_be_ours(name)) {
        void *ours = find(dlopen(JETPEG_RUN_LIBRARY, RTLD_NOW | RTLD_NOLOAD), name);
        if (ours) return ours;
    }
    return find(handle, name);
}
