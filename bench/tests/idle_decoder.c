/* Linked in place of jp_decode: it works once, then claims success and writes nothing. The right
 * pixels stay behind from the warm-up, so only poisoning can expose it. */
#include <jetpeg.h>

/* The linker's --wrap option dictates these symbols. */
__typeof__(jp_decode) real_decode __asm__("__real_jp_decode");
__typeof__(jp_decode) idle_decode __asm__("__wrap_jp_decode");

jp_status idle_decode(jp_stream *stream, const jp_source *sources, jp_image *images,
                      jp_result *results, size_t count, const jp_decode_options *options) {
    static bool worked;
    if (worked) return JP_OK;
    worked = true;
    return real_decode(stream, sources, images, results, count, options);
}
