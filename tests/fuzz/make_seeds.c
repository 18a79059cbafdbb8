/* Usage: make_seeds TARGET FOLDER. Writes the first inputs of a fuzzing target. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/kinds.h"

#define LITERAL(text) text, sizeof(text) - 1

static const char *folder;

static void save(const void *data, size_t size) {
    static unsigned number;
    char path[4096];
    snprintf(path, sizeof path, "%s/seed-%u", folder, number++);
    FILE *file = fopen(path, "wb");
    if (file && fwrite(data, 1, size, file) == size && fclose(file) == 0) return;
    perror(path);
    exit(EXIT_FAILURE);
}

static void save_and_free(bytes file) {
    save(file.data, file.size);
    free(file.data);
}

static void seed_markers(void) {
    for (unsigned i = 0; i < 60; i++) {
        bytes file = make_jpeg(random_recipe_of(random_kind(), 12));
        if (i % 4 == 0) insert_exif_orientation(&file, random_between(1, 8), i % 8);
        save_and_free(file);
    }
}

/* Directories at 8 (the picture's), 38 (details) and 56 (a thumbnail's, which lies at 110). */
static const char EXIF[] = "Exif\0\0"
                           "MM\0*\0\0\0\x08"
                           "\0\2"
                           "\x01\x12\0\3\0\0\0\1\0\6\0\0"
                           "\x87\x69\0\4\0\0\0\1\0\0\0\x26"
                           "\0\0\0\x38"
                           "\0\1"
                           "\xa0\x02\0\4\0\0\0\1\0\0\0\x10"
                           "\0\0\0\0"
                           "\0\4"
                           "\x01\x11\0\3\0\0\0\2\0\x6e\0\x70"
                           "\x01\x17\0\3\0\0\0\2\0\2\0\2"
                           "\x02\x01\0\4\0\0\0\1\0\0\0\x6e"
                           "\x02\x02\0\4\0\0\0\1\0\0\0\x0a"
                           "\0\0\0\0"
                           "\xff\xd8\xff\xda\0\2\1\2\xff\xd9";

/* With a maker's note at 56, a location at 68 and a resolution at 86. */
static const char MORE_EXIF[] = "MM\0*\0\0\0\x08"
                                "\0\2"
                                "\x87\x69\0\4\0\0\0\1\0\0\0\x26"
                                "\x88\x25\0\4\0\0\0\1\0\0\0\x44"
                                "\0\0\0\0"
                                "\0\1"
                                "\x92\x7c\0\7\0\0\0\x0c\0\0\0\x38"
                                "\0\0\0\0"
                                "a note\xff\xd8\xff\xdb\xff\xd9"
                                "\0\1"
                                "\x01\x1a\0\5\0\0\0\1\0\0\0\x56"
                                "\0\0\0\0"
                                "\0\0\0\x48\0\0\0\1";

static void seed_exif(void) {
    save(LITERAL(MORE_EXIF));
    enum { TIFF_AT = 6 };
    save(EXIF + TIFF_AT, sizeof EXIF - 1 - TIFF_AT);
    bytes file = make_photo(1, 1);
    insert_exif_orientation(&file, 6, false);
    size_t start = SEGMENT_HEADER_SIZE + TIFF_AT;
    save(file.data + MARKER_SIZE + start, segment_size(file, MARKER_SIZE) - start);
    free(file.data);
}

static const char XMP[] =
    "<a tiff:Orientation = '6' tiff:ImageWidth=\"9\" exif:GPSLatitude='1'>"
    "<xmp:Thumbnails>x</xmp:Thumbnails><tiff:Orientation>8</tiff:Orientation>"
    "<GImage:Data/><b Item:Length='12'/><mwg-rs:Regions>r</mwg-rs:Regions></a>";

static const char IPTC[] = "8BIM\4\4\0\0\0\0\0\x0d\x1c\2\x5a\0\2ab\x1c\2\x78\0\1c\0"
                           "8BIM\4\x0c\1n\0\0\0\2xy";

static void seed_xmp(void) {
    save(LITERAL(XMP));
}

static void seed_iptc(void) {
    save(LITERAL(IPTC));
}

static void insert_named(bytes *file, uint8_t marker, const char *name, const char *data,
                         size_t size) {
    bytes payload = bytes_copy(name, strlen(name) + 1);
    bytes_insert(&payload, payload.size, data, size);
    insert_segment(file, MARKER_SIZE, marker, payload.data, payload.size);
    free(payload.data);
}

/* The same metadata as jetpeg writes it in another codec's file. */
static void save_converted(bytes source, jp_codec codec) {
    jp_context *context;
    jp_stream *stream;
    uint8_t pixel[3] = {0};
    jp_image image = {1, 1, .memory = JP_MEMORY_HOST, .planes = {{pixel, .pitch = sizeof pixel}}};
    jp_encoding encoding = {
        .metadata_from = source.data, .metadata_from_size = source.size, .codec = codec};
    jp_file file = {.memory = JP_MEMORY_HOST};
    if (jp_context_create(&(jp_context_options){.device = "cpu"}, &context) < 0 ||
        jp_stream_create(context, &stream) < 0 ||
        jp_encode(stream, &image, &file, &encoding, &(jp_result){0}, 1, NULL) < 0) {
        fprintf(stderr, "%s\n", jp_last_error());
        exit(EXIT_FAILURE);
    }
    save(file.data, file.size);
    jp_stream_destroy(stream);
    jp_context_destroy(context);
}

static void seed_metadata(void) {
    static const struct {
        uint8_t marker;
        const char *payload;
        size_t size;
    } segments[] = {{MARKER_APP2, LITERAL("ICC_PROFILE\0\2\2mntrRGB XYZ ")},
                    {MARKER_APP2, LITERAL("ICC_PROFILE\0\1\2\0\0\0\x18none\4\0\0\0")},
                    {MARKER_APP1, LITERAL(EXIF)},
                    {MARKER_COM, LITERAL("a comment")}};
    bytes file = make_jpeg((recipe){.width = 1, .height = 1, .tables = TABLES_OPTIMIZED});
    for (size_t i = 0; i < COUNT(segments); i++) {
        insert_segment(&file, MARKER_SIZE, segments[i].marker, segments[i].payload,
                       segments[i].size);
        save(file.data, file.size);
    }
    insert_named(&file, MARKER_APP1, "http://ns.adobe.com/xap/1.0/", LITERAL(XMP));
    insert_named(&file, MARKER_APP13, "Photoshop 3.0", LITERAL(IPTC));
    save_converted(file, JP_CODEC_PNG);
    save_converted(file, JP_CODEC_WEBP);
    save_and_free(file);
}

static void seed_splitter(void) {
    static const char PICTURES[] = "MM\0*\0\0\0\x08\0\1\xb0\2\0\7\0\0\0\x10\0\0\0\x1a\0\0\0\0"
                                   "\0\0\0\0\0\0\0\0\0\0\1\0\0\0\0\0";
    for (unsigned i = 0; i < 8; i++) {
        bytes stream = make_jpeg((recipe){.width = 1, .height = 1, .tables = TABLES_OPTIMIZED});
        bytes next = make_jpeg(random_recipe_of(random_kind(), 4));
        if (i & 1) insert_segment(&stream, MARKER_SIZE, MARKER_APP1, LITERAL(EXIF));
        if (i == 2) insert_named(&stream, MARKER_APP2, "MPF", LITERAL(PICTURES));
        if (i == 4)
            insert_named(&stream, MARKER_APP1, "http://ns.adobe.com/xap/1.0/", LITERAL(XMP));
        if (i & 2) bytes_insert(&stream, stream.size, LITERAL("\r\n--frame\r\n\r\n"));
        bytes_insert(&stream, stream.size, next.data, next.size);
        free(next.data);
        save_and_free(stream);
    }
}

static void seed_pnm(void) {
    static const char *const files[] = {
        "P1 3 2\n010 1 1 0\n",     "P2\n# a comment\n2 1\n1000\n0 999\n",
        "P3 1 2 15 1 2 3 4 5 6\n", "P4 9 2\nabcd",
        "P5 2 1 65535\nabcd",      "P6 1 1 255\nabcP6 1 1 255\ndef"};
    for (size_t i = 0; i < COUNT(files); i++) save(files[i], strlen(files[i]));
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*seed)(void);
    } targets[] = {{"markers", seed_markers},  {"exif", seed_exif}, {"metadata", seed_metadata},
                   {"xmp", seed_xmp},          {"iptc", seed_iptc}, {"pnm", seed_pnm},
                   {"splitter", seed_splitter}};
    for (size_t i = 0; count == 3 && i < COUNT(targets); i++) {
        if (strcmp(arguments[1], targets[i].name) != 0) continue;
        folder = arguments[2];
        random_seed(targets[i].name, 0);
        targets[i].seed();
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "Usage: make_seeds TARGET FOLDER\n");
    return EXIT_FAILURE;
}
