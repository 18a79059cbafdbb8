/* The device side of a part of lossless jobs: a part to encode, and behind it in the workspace a
 * part to decode, in whose scratch the coefficients lie. */
#ifndef JP_GPU_LOSSLESS_H
#define JP_GPU_LOSSLESS_H

#include "gpu/decode/part.h"
#include "gpu/encode/part.h"

struct lossless_part {
    struct encoding_part encoding;
    struct decoding_part decoding;
    struct workspace behind; /* the latter's */
};

/* The workspace has room for each plan and each writing, which belong together by their index. */
void lay_out_lossless(struct lossless_part *part, const struct workspace *workspace,
                      struct plan **plans, struct writing **writings, size_t count);

/* Once the decoding is staged: queues all the work, up to the download of the verdicts and of the
 * bodies' sizes. The encoding goes on as after submit_encoding. */
jp_status submit_lossless(struct lossless_part *part, const struct tuning *tuning, unsigned crowd);

#endif
