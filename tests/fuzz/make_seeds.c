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

static void seed_exif(void) {
    enum { TIFF_AT = 6 };
    save(EXIF + TIFF_AT, sizeof EXIF - 1 - TIFF_AT);
    bytes file = make_photo(1, 1);
    insert_exif_orientation(&file, 6, false);
    size_t start = SEGMENT_HEADER_SIZE + TIFF_AT;
    save(file.data + MARKER_SIZE + start, segment_size(file, MARKER_SIZE) - start);
    free(file.data);
}

static void seed_metadata(void) {
    static const struct {
        uint8_t marker;
        const char *payload;
        size_t size;
    } segments[] = {
        {MARKER_APP2, LITERAL("ICC_PROFILE\0\2\2mntrRGB XYZ ")},
        {MARKER_APP2, LITERAL("ICC_PROFILE\0\1\2\0\0\0\x18none\4\0\0\0")},
        {MARKER_APP1, LITERAL(EXIF)},
        {MARKER_APP1, LITERAL("http://ns.adobe.com/xap/1.0/\0<a tiff:Orientation = '6' "
                              "tiff:ImageWidth=\"9\"><xmp:Thumbnails>x</xmp:Thumbnails>"
                              "<tiff:Orientation>8</tiff:Orientation><GImage:Data/></a>")},
        {MARKER_APP13, LITERAL("Photoshop 3.0\0"
                               "8BIM\4\4\0\0\0\0\0\3abc\0"
                               "8BIM\4\x0c\1n\0\0\0\2xy")},
        {MARKER_COM, LITERAL("a comment")}};
    bytes file = make_jpeg((recipe){.width = 1, .height = 1, .tables = TABLES_OPTIMIZED});
    for (size_t i = 0; i < COUNT(segments); i++) {
        insert_segment(&file, MARKER_SIZE, segments[i].marker, segments[i].payload,
                       segments[i].size);
        save(file.data, file.size);
    }
    free(file.data);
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
    } targets[] = {{"markers", seed_markers},
                   {"exif", seed_exif},
                   {"metadata", seed_metadata},
                   {"pnm", seed_pnm}};
    for (size_t i = 0; count == 3 && i < COUNT(targets); i++) {
        if (strcmp(arguments[1], targets[i].name) != 0) continue;
        folder = arguments[2];
        random_seed(targets[i].name, 0);
        targets[i].seed();
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "Usage: make_seeds markers|exif|metadata|pnm FOLDER\n");
    return EXIT_FAILURE;
}
