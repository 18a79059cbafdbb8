/* Pixels to quantised coefficients. A group samples its patch into local memory, and then each
 * thread transforms one block. */
#include "../zigzag.h"
#include "pixels.h"

/* Blocks that only fill an MCU are quantised by a table that keeps nothing but their DC. */
enum { LUMA_TABLE, CHROMA_TABLE, FILLER_TABLE, QUANTIZER_TABLES };

/* libjpeg-turbo's accurate DCT rounds only at the end of a pass, so it equals an integer matrix.
 * In place, on eight values `stride` apart, from which `level` is taken. */
FUNCTION void dct_line(i32 *v, u32 stride, i32 level, u32 shift) {
    i32 sums[4], gaps[4], half_unit = 1 << (shift - 1);
    UNROLL for (u32 i = 0; i < 4; i++) {
        sums[i] = v[i * stride] + v[(7 - i) * stride];
        gaps[i] = v[i * stride] - v[(7 - i) * stride];
    }
    i32 ends = sums[0] + sums[3], middle = sums[1] + sums[2];
    i32 outer = sums[0] - sums[3], inner = sums[1] - sums[2];
    v[0] = (ends + middle - 8 * level) * 8192;
    v[4 * stride] = (ends - middle) * 8192;
    v[2 * stride] = 10703 * outer + 4433 * inner;
    v[6 * stride] = 4433 * outer - 10704 * inner;
    v[1 * stride] = 11363 * gaps[0] + 9633 * gaps[1] + 6437 * gaps[2] + 2260 * gaps[3];
    v[3 * stride] = 9633 * gaps[0] - 2259 * gaps[1] - 11362 * gaps[2] - 6436 * gaps[3];
    v[5 * stride] = 6437 * gaps[0] - 11362 * gaps[1] + 2261 * gaps[2] + 9633 * gaps[3];
    v[7 * stride] = 2260 * gaps[0] - 6436 * gaps[1] + 9633 * gaps[2] - 11363 * gaps[3];
    UNROLL for (u32 i = 0; i < 8; i++) v[i * stride] = (v[i * stride] + half_unit) >> shift;
}

/* Just over 2^32 / (8 step), so that rounding the product takes halves away from zero. */
FUNCTION i32 reciprocal_of(u32 step) {
    return (i32)(0xffffffffu / (8 * step) + 2);
}

FUNCTION u32 quantize(i32 value, i32 reciprocal) {
    return (u32)(((i64)value * reciprocal + 0x80000000L) >> 32);
}

FUNCTION void sample_patch(LOCAL struct patch_samples *samples, GLOBAL const u8 *source,
                           GLOBAL const struct encode_job *job, u32 first_mcu, u32 patch_mcus) {
    u32 across = job->sampling_x, strips = patch_mcus * across, row_step = PATCH_THREADS / strips;
    u32 first_row = thread_index() / strips, strip = thread_index() % strips;
    u32 own_mcu = strip >> across / 2, mcu = first_mcu + own_mcu;
    if (first_row >= row_step || mcu >= job->mcus) return;
    u32 x = (mcu % job->mcus_across * across + (strip & (across - 1))) * 8;
    u32 top = mcu / job->mcus_across * job->sampling_y * 8;
    NO_UNROLL for (u32 row = first_row; row < 8; row += row_step) {
        sample_strip(samples, source, job, x, top, row, own_mcu * job->mcu_blocks);
    }
}

/* A luma block outside the picture takes the DC of the last one before it that is inside. Returns
 * that one's place in the MCU. */
FUNCTION u32 block_inside(GLOBAL const struct encode_job *job, u32 mcu, u32 place) {
    u32 across = job->sampling_x, row = place >> across / 2, column = place & (across - 1);
    u32 last_column = lesser((job->width - 1) / 8 - mcu % job->mcus_across * across, across - 1);
    u32 last_row = (job->height - 1) / 8 - mcu / job->mcus_across * job->sampling_y;
    return row > last_row ? last_column : row * across + lesser(column, last_column);
}

FUNCTION void transform_block(GLOBAL u8 *part, GLOBAL const struct encode_job *job, u32 block,
                              LOCAL const struct patch_samples *samples, u32 own,
                              LOCAL const i32 *reciprocals) {
    i32 v[64];
    UNROLL for (u32 i = 0; i < 64; i++) {
        v[i] = (i32)pick_bytes(samples->words[i / 4][own], 0, 0x4440 + i % 4);
    }
    UNROLL for (u32 row = 0; row < 8; row++) dct_line(v + 8 * row, 1, 128, 11);
    UNROLL for (u32 column = 0; column < 8; column++) dct_line(v + column, 8, 0, 15);
    GLOBAL uint4 *out = AT(uint4, part, job->coefficients.values_at) + block;
    u32 octets = 0, blocks = job->coefficients.blocks;
    UNROLL for (u32 octet = 0; octet < 8; octet++) {
        u32 pairs[4];
        UNROLL for (u32 i = 0; i < 4; i++) {
            u32 k = 8 * octet + 2 * i;
            pairs[i] = pick_bytes(quantize(v[natural_order[k]], reciprocals[k]),
                                  quantize(v[natural_order[k + 1]], reciprocals[k + 1]), 0x5410);
        }
        uint4 values;
        values.x = pairs[0], values.y = pairs[1], values.z = pairs[2], values.w = pairs[3];
        out[octet * blocks] = values;
        if (pairs[0] | pairs[1] | pairs[2] | pairs[3]) octets |= 1 << octet;
    }
    part[job->coefficients.octets_at + block] = (u8)octets;
}

KERNEL(PATCH_THREADS, 5)
transform_patches(GLOBAL u8 *workspace, GLOBAL const u8 *source, struct encode_part layout) {
    SHARED struct patch_samples samples;
    SHARED i32 reciprocals[QUANTIZER_TABLES][64] ALIGNED(16);
    await_earlier_kernel();
    GLOBAL u8 *part = workspace + layout.start;
    u32 thread = thread_index(), patch = layout.first_patch + group_index();
    GLOBAL const struct encode_job *job = AT(const struct encode_job, part, layout.jobs_at) +
                                          AT(const u16, part, layout.patch_owners_at)[patch];
    u32 patch_mcus = PATCH_THREADS / job->mcu_blocks;
    u32 first_mcu = (patch - job->first_patch) * patch_mcus;

    i32 reciprocal = reciprocal_of(job->quantizers[thread / 64][natural_order[thread % 64]]);
    reciprocals[thread / 64][thread % 64] = reciprocal;
    if (thread < 64) reciprocals[FILLER_TABLE][thread] = thread ? 0 : reciprocal;
    for (u32 i = thread; !first_mcu && i < job->counts.words; i += PATCH_THREADS) {
        AT(u32, part, job->counts.at)[i] = 0;
    }
    sample_patch(&samples, source, job, first_mcu, patch_mcus);
    group_barrier();

    u32 own_mcu = thread / job->mcu_blocks, place = thread % job->mcu_blocks;
    if (own_mcu >= patch_mcus || first_mcu + own_mcu >= job->mcus) return;
    bool is_luma = place < job->sampling_x * job->sampling_y;
    u32 inside = is_luma ? block_inside(job, first_mcu + own_mcu, place) : place;
    u32 table = !is_luma ? CHROMA_TABLE : inside == place ? LUMA_TABLE : FILLER_TABLE;
    transform_block(part, job, first_mcu * job->mcu_blocks + thread, &samples,
                    thread - place + inside, reciprocals[table]);
}
