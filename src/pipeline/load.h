/* From files to tensors: decodes what each source's views need, and runs their stages. jp_load has
 * one view of each source, whose steps follow from its options. */
#ifndef JP_PIPELINE_LOAD_H
#define JP_PIPELINE_LOAD_H

#include "pipeline/request.h"

/* A call of jp_load or jp_load_views, checked. */
struct load_call {
    const jp_source *sources;
    size_t count, view_count;
    jp_load_options options;
    const jp_view *views; /* null for jp_load, which has the rest */
    const bool *flips;
    jp_tensor tensor;
    size_t slot_bytes;
};

jp_status start_load(jp_stream *stream, const struct load_call *call, jp_result *results,
                     struct ending ending);

/* For jp_load it has no steps. */
static inline jp_view view_at(const struct load_call *call, size_t index) {
    if (call->views) return call->views[index];
    jp_view view = {.source = index, .to = call->tensor};
    view.to.offset += index * call->slot_bytes;
    return view;
}

#endif
