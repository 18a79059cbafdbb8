/* Thresholds the aligned 16-byte units of the target's rows. */
#include "job_list.h"
#include "load_unit.h"
#include "threshold/job.h"

/* The unit starts `at` bytes into its row, and the rules repeat every `period` samples. */
FUNCTION uint4 threshold_samples(uint4 unit, SHARED_JOB struct threshold_job *job, u32 at,
                                 u32 bytes, u32 period) {
    u32 words[4] = {unit.x, unit.y, unit.z, unit.w};
    UNROLL for (u32 first = 0; first < period; first++) {
        struct threshold_rule rule = job->rules[at / bytes % period + first];
        UNROLL for (u32 byte = first * bytes; byte < UNIT; byte += period * bytes) {
            u32 word = words[byte / 4], place = byte % 4;
            u32 value =
                bytes == 4
                    ? word
                    : pick_bytes(word, 0, bytes == 1 ? 0x4440 + place : 0x4410 + place * 0x11);
            value = threshold_sample(value, rule, bytes == 4, job->binary);
            u32 digits = low_bits(4 * bytes) << 4 * place;
            words[byte / 4] =
                pick_bytes(word, value, (0x3210 & ~digits) | (0x7654 << 4 * place & digits));
        }
    }
    unit.x = words[0], unit.y = words[1], unit.z = words[2], unit.w = words[3];
    return unit;
}

FUNCTION uint4 threshold_unit(uint4 unit, SHARED_JOB struct threshold_job *job, u32 at, u32 bytes) {
    return job->channels == 3 ? threshold_samples(unit, job, at, bytes, 3)
                              : threshold_samples(unit, job, at, bytes, 4);
}

FUNCTION void store_first_bytes(GLOBAL u8 *to, uint4 unit, u32 size) {
    NO_UNROLL for (u32 i = 0; i < size; i++) {
        to[i] = (u8)unit.x;
        unit.x = funnel_right(unit.y, unit.x, 8), unit.y = funnel_right(unit.z, unit.y, 8);
        unit.z = funnel_right(unit.w, unit.z, 8), unit.w >>= 8;
    }
}

JOB_KERNEL(threshold_units, THRESHOLD_THREADS, 6, struct threshold_job) {
    SHARED struct threshold_job job ALIGNED(16);
    u32 group;
    SHARE_THIS_JOB(job, &group);
    NO_UNROLL for (u32 i = 0; i < THRESHOLD_UNITS; i++) {
        read_again();
        u32 index = (group * THRESHOLD_UNITS + i) * THRESHOLD_THREADS + thread_index();
        u32 row = index / job.row_units;
        u64 to = job.to + (u64)row * job.to_pitch;
        u32 end = (index - row * job.row_units + 1) * UNIT - (u32)to % UNIT;
        u32 at = greater(end, UNIT) - UNIT;
        if (row >= job.rows || at >= job.row_bytes) continue;
        u32 size = lesser(end, job.row_bytes) - at;
        /* In place, the bytes after a short unit are another thread's to write. */
        uint4 unit = load_unit(source, job.from + (u64)row * job.from_pitch + at,
                               size < UNIT ? size : job.row_bytes - at);
        unit = job.sample_bytes == 1   ? threshold_unit(unit, &job, at, 1)
               : job.sample_bytes == 2 ? threshold_unit(unit, &job, at, 2)
                                       : threshold_unit(unit, &job, at, 4);
        if (size == UNIT) {
            *AT(uint4, target, to + at) = unit;
        } else {
            store_first_bytes(target + to + at, unit, size);
        }
    }
}
