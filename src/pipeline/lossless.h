/* From JPEG files to JPEG files, by way of their coefficients. */
#ifndef JP_PIPELINE_LOSSLESS_H
#define JP_PIPELINE_LOSSLESS_H

#include "pipeline/request.h"

/* A call of jp_lossless, checked. */
struct lossless_call {
    const jp_source *sources;
    jp_file *files;
    size_t count;
    jp_lossless_options options;
};

jp_status start_lossless(jp_stream *stream, const struct lossless_call *call, jp_result *results,
                         struct ending ending);

#endif
