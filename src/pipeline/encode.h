/* Requests to encode, and their routes. An image that the device cannot take fails if the route was
 * asked for by name, and otherwise goes to the cpu route with the reason. */
#ifndef JP_PIPELINE_ENCODE_H
#define JP_PIPELINE_ENCODE_H

#include "pipeline/request.h"

/* A call of jp_encode, whose arrays are there and whose route is one for encoding. */
struct encode_call {
    const jp_image *images;
    jp_file *files;
    const jp_encoding *encodings;
    size_t count;
    jp_route route;
};

jp_status start_encode(jp_stream *stream, const struct encode_call *call, jp_result *results,
                       struct ending ending);

#endif
