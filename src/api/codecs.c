/* What is asked of files without a context. */
#include "codecs/codec.h"
#include "codecs/sources.h"

const jp_codec_info *jp_describe_codec(jp_codec codec) {
    return codec_of(codec) ? &codec_of(codec)->info : NULL;
}

bool jp_can_decode(jp_codec codec) {
    return can_decode(codec);
}

jp_codec jp_identify(const void *data, size_t size) {
    return identify((struct view){data, data ? size : 0});
}

jp_status jp_probe_codecs(const void *data, size_t size, uint32_t codecs, jp_info *info) {
    struct header header;
    if (!info) return FAIL(JP_ERROR_ARGUMENT, "the place for the information is null");
    TRY(read_source_header(&(jp_source){.data = data, .size = size}, codecs, &header));
    *info = header.info;
    return JP_OK;
}

jp_status jp_probe(const void *data, size_t size, jp_info *info) {
    return jp_probe_codecs(data, size, JP_CODEC_BIT(JP_CODEC_JPEG), info);
}

size_t jp_read_icc_profile(const void *data, size_t size, void *profile, size_t capacity) {
    struct metadata metadata = {0};
    read_metadata((struct view){data, data ? size : 0}, JP_METADATA_ICC, &metadata, &(jp_info){0});
    struct buffer found = metadata.parts[PART_ICC];
    size_t profile_size = found.failed ? 0 : found.size;
    if (profile && profile_size && profile_size <= capacity)
        memcpy(profile, found.data, profile_size);
    metadata_free(&metadata);
    return profile_size;
}
