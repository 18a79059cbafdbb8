/* From a call of jp_convert to the jobs that every back end runs. */
#ifndef JP_OPERATIONS_CONVERT_PLAN_H
#define JP_OPERATIONS_CONVERT_PLAN_H

#include "kernels/convert/job.h"
#include "operations/normalize.h"

struct convert_call {
    const jp_image *from, *to;
    size_t count;
    jp_convert_options options;
};

/* `from` and `to` are the planes' offsets in the buffers that the job will be given. */
struct convert_job plan_conversion(const struct convert_call *call, size_t index,
                                   const uint64_t *from, const uint64_t *to);

struct level_tables {
    uint32_t of_output[4][LEVEL_COUNT];
};

void fill_level_tables(struct level_tables *tables, const jp_convert_options *options,
                       jp_sample sample);

#endif
