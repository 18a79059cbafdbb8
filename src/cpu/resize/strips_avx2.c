#include "cpu/resize/strips.h"

#ifdef __x86_64__
#include <immintrin.h>

#include "cpu/avx2.h"
#include "kernels/resize/weighted_sum.h"
#include "operations/weight_table.h"

#define UNROLLED _Pragma("GCC unroll 16")

enum { LANE = 16 };

/* The multiplier takes 16 bits, so the weights' low and high parts have sums of their own. */
AVX2 static inline __m256i weigh_vector(const uint8_t *line, size_t pitch, const int32_t *entry) {
    const __m256i zero = _mm256_setzero_si256(), half = _mm256_set1_epi32(HALF_LEVEL);
    __m256i low[4] = {half, half, half, half}, high[4] = {zero, zero, zero, zero};
    for (int32_t tap = 0, count = entry[ENTRY_COUNT]; tap < count; tap += 2) {
        __m256i a = _mm256_loadu_si256((const __m256i *)(line + tap * pitch));
        __m256i b = _mm256_loadu_si256((const __m256i *)(line + (tap + (tap + 1 < count)) * pitch));
        __m256i front = _mm256_unpacklo_epi8(a, b), back = _mm256_unpackhi_epi8(a, b);
        __m256i pairs[4] = {_mm256_unpacklo_epi8(front, zero), _mm256_unpackhi_epi8(front, zero),
                            _mm256_unpacklo_epi8(back, zero), _mm256_unpackhi_epi8(back, zero)};
        __m256i low_weights = _mm256_set1_epi32(entry[ENTRY_WEIGHTS + tap]);
        __m256i high_weights = _mm256_set1_epi32(entry[ENTRY_WEIGHTS + tap + 1]);
        UNROLLED for (int i = 0; i < 4; i++) {
            low[i] = _mm256_add_epi32(low[i], _mm256_madd_epi16(pairs[i], low_weights));
            high[i] = _mm256_add_epi32(high[i], _mm256_madd_epi16(pairs[i], high_weights));
        }
    }
    UNROLLED for (int i = 0; i < 4; i++) {
        __m256i sum = _mm256_add_epi32(low[i], _mm256_slli_epi32(high[i], PAIR_LOW_BITS));
        low[i] = _mm256_srai_epi32(sum, BYTE_WEIGHT_BITS);
    }
    return _mm256_packus_epi16(_mm256_packs_epi32(low[0], low[1]),
                               _mm256_packs_epi32(low[2], low[3]));
}

AVX2 static void weigh_lines(uint8_t *out, const uint8_t *lines, size_t pitch, size_t size,
                             const int32_t *entry) {
    for (size_t next = 0; next < size; next += STRIP) {
        size_t at = next + STRIP <= size ? next : size - STRIP;
        _mm256_storeu_si256((__m256i *)(out + at), weigh_vector(lines + at, pitch, entry));
    }
}

/* Two squares of 16x16 bytes, one in each lane. Four perfect shuffles are a transposition. */
AVX2 static inline void transpose_lanes(__m256i vectors[LANE]) {
    UNROLLED for (int round = 0; round < 4; round++) {
        __m256i mixed[LANE];
        UNROLLED for (int i = 0; i < LANE / 2; i++) {
            mixed[2 * i] = _mm256_unpacklo_epi8(vectors[i], vectors[i + LANE / 2]);
            mixed[2 * i + 1] = _mm256_unpackhi_epi8(vectors[i], vectors[i + LANE / 2]);
        }
        UNROLLED for (int i = 0; i < LANE; i++) vectors[i] = mixed[i];
    }
}

AVX2 static void rows_to_vectors(uint8_t *vectors, uint8_t *const rows[STRIP], size_t size) {
    for (size_t next = 0; next < size; next += LANE) {
        size_t at = next + LANE <= size ? next : size - LANE;
        __m256i square[LANE];
        UNROLLED for (int i = 0; i < LANE; i++) {
            square[i] = _mm256_loadu2_m128i((const __m128i *)(rows[i + LANE] + at),
                                            (const __m128i *)(rows[i] + at));
        }
        transpose_lanes(square);
        UNROLLED for (int i = 0; i < LANE; i++) {
            _mm256_storeu_si256((__m256i *)vectors + at + i, square[i]);
        }
    }
}

AVX2 static void vectors_to_rows(const uint8_t *vectors, uint8_t *const rows[STRIP], size_t size) {
    for (size_t next = 0; next < size; next += LANE) {
        size_t at = next + LANE <= size ? next : size - LANE;
        __m256i square[LANE];
        UNROLLED for (int i = 0; i < LANE; i++) {
            square[i] = _mm256_loadu_si256((const __m256i *)vectors + at + i);
        }
        transpose_lanes(square);
        UNROLLED for (int i = 0; i < LANE; i++) {
            _mm256_storeu2_m128i((__m128i *)(rows[i + LANE] + at), (__m128i *)(rows[i] + at),
                                 square[i]);
        }
    }
}

const struct strip_loops *avx2_strip_loops(void) {
    static const struct strip_loops LOOPS = {weigh_lines, rows_to_vectors, vectors_to_rows};
    return uses_avx2() ? &LOOPS : NULL;
}
#else
const struct strip_loops *avx2_strip_loops(void) {
    return NULL;
}
#endif
