/* Linked in place of jp_decode: the process is killed when it first meets a progressive file. */
#include <signal.h>

#include <jetpeg.h>

/* The linker's --wrap option dictates these symbols. */
__typeof__(jp_decode) real_decode __asm__("__real_jp_decode");
__typeof__(jp_decode) killed_decode __asm__("__wrap_jp_decode");

jp_status killed_decode(jp_stream *stream, const jp_source *sources, jp_image *images,
                        jp_result *results, size_t count, const jp_decode_options *options) {
    jp_info info = {0};
    jp_probe(sources->data, sources->size, &info);
    if (info.process == JP_PROCESS_PROGRESSIVE) raise(SIGKILL);
    return real_decode(stream, sources, images, results, count, options);
}
