/* One image of a batch to decode, checked and ready for any route. */
#ifndef JP_JPEG_DECODING_H
#define JP_JPEG_DECODING_H

#include "jpeg/header.h"
#include "kernels/components.h"

struct decoding {
    struct header header;   /* for all but a JPEG file, only its info and its reader's bytes */
    const jp_image *pixels; /* of a source that has them instead of a file */
    jp_background background;
    const struct color_transform *colors; /* to sRGB, or null */
    unsigned scale;                       /* 1, 2, 4 or 8 */
    uint32_t width, height;               /* of the stored picture, once scaled */
    jp_rect crop;                         /* in that picture */
    unsigned turn;
    struct frame_spec *rewritten; /* of a lossless job's new file, which stands in for pixels */
    jp_image *image;
    jp_result *result;
};

static inline bool is_jpeg(const struct decoding *decoding) {
    return decoding->header.info.codec == JP_CODEC_JPEG;
}

/* Once the header is read: works out the scale, the crop and the turn. Gives `image` its size and
 * subsampling. */
jp_status choose_pixels(struct decoding *decoding, const jp_source *source, bool orient,
                        jp_image *image);

/* The file's components, with all but their place in memory. */
struct picture picture_of(const struct decoding *decoding);

/* Where one plane of a YUV or NV12 output comes from. */
struct yuv_source {
    jp_rect cells; /* on the stored picture's grid */
    unsigned cell_width, cell_height;
    unsigned first_channel, channels;
    bool as_stored; /* the cells are the components' own samples */
};

struct yuv_source yuv_source_of(const struct decoding *decoding, const struct picture *picture,
                                unsigned plane);

#endif
