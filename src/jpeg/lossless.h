/* The geometry of a lossless job. A decoding's `crop` and `turn` say which blocks go where. */
#ifndef JP_JPEG_LOSSLESS_H
#define JP_JPEG_LOSSLESS_H

#include "jpeg/decoding.h"
#include "jpeg/frame.h"

/* Adds `turn` to the decoding's own. Then refuses a crop that whole blocks cannot give, or with
 * `trim` changes it as jpegtran does. */
jp_status choose_blocks(struct decoding *decoding, unsigned turn, bool trim);

/* Those of one component, in the source. */
jp_rect blocks_to_move(const struct decoding *decoding, unsigned component);

/* In the new file. */
struct sampling turned_sampling(const struct decoding *decoding, unsigned component);

/* Completes the decoding's `rewritten` frame, or gives the reason why the kernels cannot write it.
 * `quantizers` are each component's, as in a DQT segment. */
jp_status describe_rewritten_frame(const struct decoding *decoding,
                                   const uint8_t *const *quantizers);

#endif
