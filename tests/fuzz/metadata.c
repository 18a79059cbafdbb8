/* Reading the metadata of a JPEG, PNG or WebP file, and carrying it into a new JPEG and PNG. */
#include "codecs/codec.h"
#include "codecs/files.h"
#include "codecs/png_chunks.h"
#include "target.h"

static void check_jpeg_start(const jp_image *image, const jp_encoding *encoding) {
    struct writing writing = {0};
    REQUIRE(prepare_encoding(&writing, image, encoding) >= 0);
    struct segment_reader reader = {.data = writing.start,
                                    .size = writing.start ? writing.metadata_size : 0};
    for (struct segment segment; next_segment(&reader, &segment);) REQUIRE(!segment.bad_length);
    REQUIRE(reader.position == reader.size && !reader.skipped_junk);
    free(writing.start);
}

static void check_png_chunks(const jp_image *image, const jp_encoding *encoding) {
    struct metadata metadata = {0};
    struct buffer chunks = {0};
    jp_info source;
    read_metadata((struct view){encoding->metadata_from, encoding->metadata_from_size},
                  JP_METADATA_ALL, &metadata, &source);
    update_metadata(&metadata, &source, image, encoding, false);
    write_png_metadata(&metadata, &chunks);
    struct view rest = view_of(&chunks);
    for (struct chunk chunk; next_chunk(&rest, &chunk);) REQUIRE(has_right_checksum(&chunk));
    REQUIRE(!rest.size);
    buffer_free(&chunks);
    metadata_free(&metadata);
}

/* A chunk with a wrong checksum is passed over, and no mutation would get one right. */
static void mend_checksums(struct buffer *file) {
    struct view rest = view_after(view_of(file), PNG_SIGNATURE_BYTES);
    for (struct chunk chunk; next_chunk(&rest, &chunk);) {
        struct buffer sound = {0};
        add_chunk(&sound, (const char *)chunk.name, chunk.data);
        memcpy(file->data + (chunk.data.data - file->data) - CHUNK_HEAD_BYTES, sound.data,
               sound.size);
        buffer_free(&sound);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    jp_codec codec = jp_identify(data, size);
    if (codec == JP_CODEC_HEIC || codec == JP_CODEC_AVIF) return 0; /* libheif parses those */
    struct buffer file = copy_of(data, size);
    if (codec == JP_CODEC_PNG) mend_checksums(&file);
    jp_image image = {
        .width = 640, .height = 640, .format = size & 2 ? JP_FORMAT_GRAY : JP_FORMAT_RGB};
    jp_encoding encoding = {.strip = size & 4 ? JP_METADATA_LOCATION : 0,
                            .metadata_from = file.data,
                            .metadata_from_size = size,
                            .keep_orientation = size & 1};
    jp_probe_codecs(file.data, size, JP_ALL_CODECS, &(jp_info){0});
    check_jpeg_start(&image, &encoding);
    check_png_chunks(&image, &encoding);
    buffer_free(&file);
    return 0;
}
