/* The table of codecs. Each has a file here, which fills in its row. JPEG's row only recognises,
 * probes and reads metadata: its pixels have routes of their own. */
#ifndef JP_CODECS_CODEC_H
#define JP_CODECS_CODEC_H

#include "image/rows.h"
#include "metadata/metadata.h"

/* All of these may run on any thread, and on several at once. */
struct codec {
    jp_codec_info info;
    const char *article; /* before its title */
    bool (*recognizes)(struct view start);

    /* The rest is null for a codec that is only recognised. */
    bool (*is_installed)(void); /* may be null if it always is */
    /* Sets the size, components, precision, alpha and kinds of metadata, in a zeroed `info`. It
     * refuses a file that is too short for its size, so that no memory is taken for that. */
    jp_status (*probe)(struct view file, jp_info *info);
    /* Finds at least these jp_metadata kinds. Null if it has none. */
    void (*read_metadata)(struct view file, uint32_t kinds, struct metadata *metadata);
    /* With JP_WARNING, the last error has the cause. */
    jp_status (*decode)(struct view file, const jp_info *info, struct row_sink *sink);
    /* Bytes that decoding may take beside the output, and how many more above 8 bits. */
    unsigned scratch_per_pixel, extra_deep_scratch;

    /* `image` is interleaved grey, RGB or RGBA in host memory, within what `info` says it holds. */
    jp_status (*encode)(const jp_image *image, const jp_encoding *encoding,
                        const struct metadata *metadata, struct buffer *file);
};

extern const struct codec PNG_CODEC, WEBP_CODEC, PNM_CODEC, HEIC_CODEC, AVIF_CODEC;

/* Null for a number that is no codec's. */
const struct codec *codec_of(jp_codec codec);

jp_codec identify(struct view start);
bool can_decode(jp_codec codec);

/* Fails, naming what the file is, unless it is of one of these codecs and that can be read. */
jp_status accept_file(struct view start, uint32_t codecs, jp_codec *codec);

/* For a file that has been accepted, and is not a JPEG. */
jp_status probe_file(jp_codec number, struct view file, jp_info *info);

/* Any bytes will do. `info` gets the codec, and the size and orientation as far as they are known.
 */
void read_metadata(struct view file, uint32_t kinds, struct metadata *metadata, jp_info *info);

/* Fills in what follows from the number of components, for all but JPEG. */
void complete_info(jp_info *info);

/* Of a codec's decoder. */
#define ONLY_FIRST_FRAME(title)                                                                    \
    FAIL(JP_WARNING, "only the first of the " title " file's pictures is read")
#define NO_ROOM_FOR_PIXELS FAIL(JP_ERROR_MEMORY, "no host memory for the picture")

#endif
