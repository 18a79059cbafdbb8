/* An 8-bit colour pixel of a warp, two rows and two columns of taps at a time. */
#ifndef JP_CPU_WARP_AVX2_H
#define JP_CPU_WARP_AVX2_H

#include <string.h>

#include "cpu/avx2.h"
#include "kernels/warp/sample.h"

#ifdef __x86_64__
#include <immintrin.h>

/* Two neighbouring pixels as pairs of 16-bit samples: the upper row's, then the lower row's. */
AVX2 static inline __m256i load_tap_pairs(const uint8_t *upper, size_t pitch, u32 channels) {
    const char n = (char)channels;
    __m128i selector = _mm_setr_epi8(0, n, 1, 1 + n, 2, 2 + n, 3, 3 + n, 8, 8 + n, 9, 9 + n, 10,
                                     10 + n, 11, 11 + n);
    __m128i rows = _mm_unpacklo_epi64(_mm_loadu_si64(upper), _mm_loadu_si64(upper + pitch));
    return _mm256_cvtepu8_epi16(_mm_shuffle_epi8(rows, selector));
}

/* What sum_within and window_level give. The source must have a spare column after the window. */
AVX2 static inline void warp_pixel_with_avx2(const struct warp_job *job, const uint8_t *plane,
                                             const struct window *window, u32 taps, u32 channels,
                                             uint8_t *pixel) {
    size_t pitch = job->from_pitch;
    const uint8_t *first = plane + window->top * pitch + window->left * (size_t)channels;
    __m128i total = _mm_set1_epi32(1 << (TOTAL_SHIFT - 1));
    UNROLL for (u32 j = 0; j < taps; j += 2) {
        __m256i sums = _mm256_set1_epi32(1 << (ROW_SHIFT - 1));
        UNROLL for (u32 i = 0; i < taps; i += 2) {
            u32 weights = (u16)window->across[i] | (u32)window->across[i + 1] << 16;
            __m256i pairs = load_tap_pairs(first + j * pitch + i * channels, pitch, channels);
            sums =
                _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi32((i32)weights)));
        }
        __m256i down =
            _mm256_setr_m128i(_mm_set1_epi32(window->down[j]), _mm_set1_epi32(window->down[j + 1]));
        sums = _mm256_mullo_epi32(_mm256_srai_epi32(sums, ROW_SHIFT), down);
        total = _mm_add_epi32(_mm_add_epi32(total, _mm256_castsi256_si128(sums)),
                              _mm256_extracti128_si256(sums, 1));
    }
    total = _mm_srai_epi32(total, TOTAL_SHIFT);
    if (taps > 2) total = _mm_min_epi32(total, _mm_set1_epi32((i32)job->peak));
    total = _mm_packs_epi32(total, total);
    int levels = _mm_cvtsi128_si32(_mm_packus_epi16(total, total));
    memcpy(pixel, &levels, channels);
}
#else
#define warp_pixel_with_avx2(...) (void)0
#endif

#endif
