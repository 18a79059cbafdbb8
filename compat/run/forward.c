/* Opens libjetpeg on first use, and privately. As a dependency of a preloaded library it would load
 * into every process, and its libjpeg, libpng and libwebp would stand in for the program's own. */
#include <dlfcn.h>
#include <jetpeg.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_OF_THE_LOADER = 127 };

/* Result, name, parameters, arguments. */
// clang-format off
#define EACH_CALL(X) \
    X(jp_status, jp_context_create, (const jp_context_options *a, jp_context **b), (a, b)) \
    X(void, jp_context_destroy, (jp_context *a), (a)) \
    X(const jp_device_info *, jp_context_device, (const jp_context *a), (a)) \
    X(void *, jp_context_native, (const jp_context *a), (a)) \
    X(jp_status, jp_pinned_alloc, (jp_context *a, size_t b, void **c), (a, b, c)) \
    X(void, jp_pinned_free, (jp_context *a, void *b), (a, b)) \
    X(jp_status, jp_stream_create, (jp_context *a, jp_stream **b), (a, b)) \
    X(jp_status, jp_stream_wrap, (jp_context *a, void *b, jp_stream **c), (a, b, c)) \
    X(void, jp_stream_destroy, (jp_stream *a), (a)) \
    X(void *, jp_stream_native, (const jp_stream *a), (a)) \
    X(jp_extent, jp_image_extent, (const jp_image *a, unsigned b), (a, b)) \
    X(jp_status, jp_image_alloc, (jp_stream *a, jp_image *b), (a, b)) \
    X(void, jp_image_free, (jp_image *a), (a)) \
    X(jp_status, jp_image_region, (const jp_image *a, jp_rect b, jp_image *c), (a, b, c)) \
    X(jp_status, jp_image_copy, (jp_stream *a, const jp_image *b, const jp_image *c), (a, b, c)) \
    X(jp_status, jp_probe, (const void *a, size_t b, jp_info *c), (a, b, c)) \
    X(jp_status, jp_probe_sources, (jp_context *a, const jp_source *b, jp_info *c, jp_image *d, \
      jp_result *e, size_t f, const jp_decode_options *g), (a, b, c, d, e, f, g)) \
    X(jp_status, jp_decode, (jp_stream *a, const jp_source *b, jp_image *c, jp_result *d, \
      size_t e, const jp_decode_options *f), (a, b, c, d, e, f)) \
    X(jp_status, jp_encode, (jp_stream *a, const jp_image *b, jp_file *c, const jp_encoding *d, \
      jp_result *e, size_t f, const jp_encode_options *g), (a, b, c, d, e, f, g)) \
    X(void, jp_file_free, (jp_file *a), (a)) \
    X(jp_status, jp_encode_bound, (const jp_image *a, const jp_encoding *b, uint64_t *c), \
      (a, b, c)) \
    X(jp_status, jp_resize, (OPERANDS, const jp_resize_geometry *d, size_t e, \
      const jp_resize_options *f), (a, b, c, d, e, f)) \
    X(jp_matrix, jp_rotation, (double a, double b, double c), (a, b, c)) \
    X(jp_status, jp_warp, (OPERANDS, const jp_matrix *d, size_t e, const jp_warp_options *f), \
      (a, b, c, d, e, f)) \
    X(jp_status, jp_remap, (OPERANDS, const jp_image *d, size_t e, const jp_warp_options *f), \
      (a, b, c, d, e, f)) \
    X(jp_status, jp_orient, (OPERANDS, const jp_orientation *d, size_t e), (a, b, c, d, e)) \
    X(jp_status, jp_threshold, (OPERANDS, size_t d, const jp_threshold_options *e), \
      (a, b, c, d, e)) \
    X(jp_status, jp_convert, (OPERANDS, size_t d, const jp_convert_options *e), (a, b, c, d, e))
// clang-format on
#define OPERANDS jp_stream *a, const jp_image *b, const jp_image *c

#define CALL_POINTER(result, name, ...) __typeof__(name) *(name);
#define FIND_CALL(result, name, ...) *(void **)&library.name = required(dlsym(handle, #name));
#define FORWARD(result, name, parameters, arguments)                                               \
    result name parameters {                                                                       \
        pthread_once(&loading, load_library);                                                      \
        return library.name arguments;                                                             \
    }

static struct { EACH_CALL(CALL_POINTER) } library;
static pthread_once_t loading = PTHREAD_ONCE_INIT;

/* The installation is broken, and the program ends as it would have at its start. */
static void *required(void *found) {
    if (found) return found;
    fprintf(stderr, "jetpeg run: %s\n", dlerror());
    _exit(EXIT_OF_THE_LOADER);
}

static void load_library(void) {
    static const char relative[] = "/../" JETPEG_LIBRARY;
    char path[PATH_MAX + sizeof relative] = "";
    dlinfo(required(dlopen(JETPEG_RUN_LIBRARY, RTLD_NOW | RTLD_NOLOAD)), RTLD_DI_ORIGIN, path);
    memcpy(path + strlen(path), relative, sizeof relative);
    void *handle = required(dlopen(path, RTLD_NOW | RTLD_LOCAL));
    EACH_CALL(FIND_CALL)
}

EACH_CALL(FORWARD) // NOLINT(readability-inconsistent-declaration-parameter-name)
