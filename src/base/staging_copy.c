#include "base/staging_copy.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/sizes.h"

/* On x86 an ordinary store first reads its cache line, which the device must then fetch from that
 * core's cache. Streaming stores do neither, and memcpy keeps them for copies of megabytes. The
 * processor's own prefetching stops at each page. */
void staging_copy(uint8_t *to, const uint8_t *from, size_t size) {
    size_t done = 0;
#ifdef __SSE2__
    enum { LINE = 64, AHEAD = 2048 };
    done = min_size(-(uintptr_t)to % LINE, size);
    memcpy(to, from, done);
    for (; done + LINE <= size; done += LINE) {
        __builtin_prefetch(from + done + AHEAD);
        for (size_t at = done; at < done + LINE; at += sizeof(__m128i)) {
            _mm_stream_si128((__m128i *)(to + at), _mm_loadu_si128((const __m128i *)(from + at)));
        }
    }
    _mm_sfence();
#endif
    memcpy(to + done, from + done, size - done);
}
