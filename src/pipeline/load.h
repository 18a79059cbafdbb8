/* From files to a tensor: decodes what each slot needs, and resizes that into the slot. The
 * resize does the rest on its way: the centre crop, the flip, the layout and the normalisation. */
#ifndef JP_PIPELINE_LOAD_H
#define JP_PIPELINE_LOAD_H

#include "image/format.h"
#include "pipeline/request.h"

/* A call of jp_load, checked. */
struct load_call {
    const jp_source *sources;
    const bool *flips;
    size_t count;
    jp_load_options options;
    jp_image first_slot;
};

jp_status start_load(jp_stream *stream, const struct load_call *call, jp_result *results,
                     struct ending ending);

static inline jp_image slot_of(const struct load_call *call, size_t index) {
    const jp_image *first = &call->first_slot;
    return packed_image(first, JP_MEMORY_DEVICE, first->planes[0].data,
                        first->planes[0].offset + index * packed_size(first));
}

#endif
