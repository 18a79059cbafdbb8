#include "codecs/png_chunks.h"

#include <math.h>
#include <stdio.h>
#define ZLIB_CONST
#include <zlib.h>

#include "metadata/iptc.h"

#define XMP_KEYWORD "XML:com.adobe.xmp"
/* Under these, ImageMagick and ExifTool write a name, a length and hexadecimal digits. */
#define RAW_KEYWORD "Raw profile type "

enum { DENSITY_BYTES = 9, UNIT_METRE = 1 };

bool next_chunk(struct view *rest, struct chunk *chunk) {
    const size_t frame = CHUNK_HEAD_BYTES + CHUNK_CHECK_BYTES;
    if (rest->size < frame || big_endian_32(rest->data) > rest->size - frame) return false;
    *chunk =
        (struct chunk){rest->data + 4, {rest->data + CHUNK_HEAD_BYTES, big_endian_32(rest->data)}};
    *rest = view_after(*rest, is_chunk(chunk, "IEND") ? rest->size : frame + chunk->data.size);
    return true;
}

static uint32_t checksum_of(const void *name, struct view data) {
    uLong sum = crc32_z(0, name, 4);
    return (uint32_t)(data.size ? crc32_z(sum, data.data, data.size) : sum);
}

bool has_right_checksum(const struct chunk *chunk) {
    return checksum_of(chunk->name, chunk->data) ==
           big_endian_32(chunk->data.data + chunk->data.size);
}

void add_chunk(struct buffer *chunks, const char *name, struct view data) {
    buffer_add_number(chunks, data.size, 4);
    buffer_add(chunks, name, 4);
    buffer_add(chunks, data.data, data.size);
    buffer_add_number(chunks, checksum_of(name, data), 4);
}

/* ---- Reading ---- */

static bool is_text(const struct chunk *chunk) {
    return is_chunk(chunk, "tEXt") || is_chunk(chunk, "zTXt") || is_chunk(chunk, "iTXt");
}

static bool is_color(const struct chunk *chunk) {
    return is_chunk(chunk, "gAMA") || is_chunk(chunk, "cHRM") || is_chunk(chunk, "sRGB") ||
           is_chunk(chunk, "cICP");
}

static unsigned metadata_in_text(struct view text) {
    if (HAS_AT(text, 0, RAW_KEYWORD "exif\0") || HAS_AT(text, 0, RAW_KEYWORD "APP1\0") ||
        HAS_AT(text, 0, "exif\0")) {
        return JP_METADATA_EXIF;
    }
    if (HAS_AT(text, 0, XMP_KEYWORD "\0") || HAS_AT(text, 0, RAW_KEYWORD "xmp\0"))
        return JP_METADATA_XMP;
    if (HAS_AT(text, 0, RAW_KEYWORD "iptc\0") || HAS_AT(text, 0, RAW_KEYWORD "8bim\0"))
        return JP_METADATA_IPTC;
    /* ImageMagick's copies of single tags would go stale, and could keep a location. */
    return HAS_AT(text, 0, RAW_KEYWORD) || HAS_AT(text, 0, "exif:") ? 0 : JP_METADATA_COMMENT;
}

unsigned metadata_in_chunk(const struct chunk *chunk) {
    if (is_text(chunk)) return metadata_in_text(chunk->data);
    return is_chunk(chunk, "eXIf")   ? JP_METADATA_EXIF
           : is_chunk(chunk, "iCCP") ? JP_METADATA_ICC
                                     : 0;
}

static struct view after_zero(struct view text) {
    const uint8_t *zero = text.size ? memchr(text.data, 0, text.size) : NULL;
    return view_after(text, zero ? (size_t)(zero + 1 - text.data) : text.size);
}

struct unpacking {
    struct buffer contents;
    size_t allowance; /* for all of a file's chunks, which could each unpack to a thousand times its
                         size */
};

/* Leaves the contents empty unless all of it comes out. */
static void unpack(struct unpacking *unpacking, struct view packed) {
    enum { STEP = 16384 };
    struct buffer *contents = &unpacking->contents;
    z_stream stream = {.next_in = packed.data, .avail_in = (uInt)packed.size};
    int code = inflateInit(&stream);
    while (code == Z_OK && unpacking->allowance >= STEP &&
           (stream.next_out = buffer_grow(contents, STEP))) {
        stream.avail_out = STEP;
        code = inflate(&stream, Z_NO_FLUSH);
        contents->size -= stream.avail_out, unpacking->allowance -= STEP - stream.avail_out;
    }
    inflateEnd(&stream);
    contents->failed |= code == Z_MEM_ERROR;
    if (code != Z_STREAM_END) contents->size = 0;
}

static int hexadecimal_digit(uint8_t letter) {
    static const char DIGITS[] = "0123456789abcdef";
    const char *found = letter >= '0' ? strchr(DIGITS, letter | 0x20) : NULL;
    return found ? (int)(found - DIGITS) : -1;
}

/* In place. The digits start on the fourth line. */
static void read_hexadecimal(struct buffer *text) {
    size_t at = 0, digits = 0;
    for (unsigned lines = 0; at < text->size && lines < 3; at++) lines += text->data[at] == '\n';
    for (; at < text->size; at++) {
        int digit = hexadecimal_digit(text->data[at]);
        if (digit < 0) continue;
        uint8_t *byte = &text->data[digits / 2];
        *byte = (uint8_t)(digits++ % 2 ? *byte | digit : digit << 4);
    }
    text->size = digits / 2;
}

/* What follows the keyword of a text or a profile. */
static struct view contents_of(const struct chunk *chunk, struct unpacking *unpacking) {
    struct view rest = after_zero(chunk->data);
    bool is_packed = !is_chunk(chunk, "tEXt");
    if (is_chunk(chunk, "iTXt")) {
        is_packed = rest.size && rest.data[0];
        rest = after_zero(after_zero(view_after(rest, 2))); /* a language and a translation */
    } else if (is_packed) {
        rest = view_after(rest, 1);
    }
    unpacking->contents.size = 0;
    if (is_packed) {
        unpack(unpacking, rest);
    } else {
        buffer_add(&unpacking->contents, rest.data, rest.size);
    }
    if (HAS_AT(chunk->data, 0, RAW_KEYWORD)) read_hexadecimal(&unpacking->contents);
    return view_of(&unpacking->contents);
}

static void add_latin_comment(struct metadata *metadata, struct view latin) {
    struct buffer text = {0};
    for (size_t i = 0; i < latin.size; i++) {
        unsigned letter = latin.data[i];
        bool is_ascii = letter < 0x80;
        buffer_add_number(&text, is_ascii ? letter : 0xc080 | letter >> 6 << 8 | (letter & 63),
                          2 - is_ascii);
    }
    add_comment(metadata, view_of(&text));
    metadata->parts[PART_COMMENTS].failed |= text.failed;
    buffer_free(&text);
}

static void read_text(const struct chunk *chunk, struct unpacking *unpacking,
                      struct metadata *metadata) {
    struct buffer *others = &metadata->parts[PART_TEXT_CHUNKS];
    if (HAS_AT(chunk->data, 0, "Comment\0") || HAS_AT(chunk->data, 0, "comment\0")) {
        (is_chunk(chunk, "iTXt") ? add_comment : add_latin_comment)(metadata,
                                                                    contents_of(chunk, unpacking));
    } else if (others->size + chunk->data.size <= LARGEST_METADATA) {
        add_chunk(others, (const char *)chunk->name, chunk->data);
    }
}

static void read_profile(struct metadata *metadata, struct view profile) {
    enum { SIGNATURE_AT = 36 };
    if (HAS_AT(profile, SIGNATURE_AT, "acsp")) add_part(metadata, PART_ICC, profile);
}

static bool is_near(struct view numbers, const uint32_t *wanted, size_t count) {
    enum { LEEWAY = 1000 }; /* of 100,000 */
    bool near = true;
    for (size_t i = 0; i < count && 4 * i + 4 <= numbers.size; i++) {
        near &= llabs((long long)big_endian_32(numbers.data + 4 * i) - wanted[i]) <= LEEWAY;
    }
    return near;
}

static const char *name_if_unusual(const struct chunk *chunk) {
    static const uint32_t GAMMA[] = {45455};
    static const uint32_t PRIMARIES[] = {31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000};
    if (is_chunk(chunk, "gAMA") && !is_near(chunk->data, GAMMA, 1)) return "gAMA";
    if (is_chunk(chunk, "cHRM") && !is_near(chunk->data, PRIMARIES, COUNT_OF(PRIMARIES)))
        return "cHRM";
    return is_chunk(chunk, "cICP") && !HAS_AT(chunk->data, 0, "\x01\x0d") ? "cICP" : NULL;
}

void add_color_chunk(struct metadata *metadata, const struct chunk *chunk) {
    struct view rest = view_of(&metadata->parts[PART_COLOR_CHUNKS]);
    for (struct chunk earlier; next_chunk(&rest, &earlier);) {
        if (is_chunk(&earlier, (const char *)chunk->name)) return;
    }
    add_chunk(&metadata->parts[PART_COLOR_CHUNKS], (const char *)chunk->name, chunk->data);
    if (!metadata->unusual_colors) metadata->unusual_colors = name_if_unusual(chunk);
}

static void read_density(struct view fields, struct density *density) {
    if (fields.size != DENSITY_BYTES) return;
    struct density found = {fields.data[8] == UNIT_METRE ? PER_METRE : NO_UNIT,
                            big_endian_32(fields.data), big_endian_32(fields.data + 4)};
    if (found.x && found.y) *density = found;
}

void read_png_metadata(struct view file, uint32_t kinds, struct metadata *metadata) {
    struct view rest = view_after(file, PNG_SIGNATURE_BYTES);
    struct unpacking unpacking = {.allowance = 2 * LARGEST_METADATA};
    for (struct chunk chunk; next_chunk(&rest, &chunk);) {
        unsigned kind = is_color(&chunk)           ? JP_METADATA_ICC
                        : is_chunk(&chunk, "pHYs") ? JP_METADATA_DENSITY
                                                   : metadata_in_chunk(&chunk);
        if (!(kind & kinds) || !has_right_checksum(&chunk)) continue;
        if (kind == JP_METADATA_DENSITY) {
            read_density(chunk.data, &metadata->density);
        } else if (kind == JP_METADATA_COMMENT) {
            read_text(&chunk, &unpacking, metadata);
        } else if (kind == JP_METADATA_EXIF) {
            add_exif(metadata, is_text(&chunk) ? contents_of(&chunk, &unpacking) : chunk.data);
        } else if (kind == JP_METADATA_XMP) {
            add_part(metadata, PART_XMP, contents_of(&chunk, &unpacking));
        } else if (kind == JP_METADATA_IPTC) {
            add_iptc(metadata, contents_of(&chunk, &unpacking));
        } else if (is_color(&chunk)) {
            add_color_chunk(metadata, &chunk);
        } else {
            read_profile(metadata, contents_of(&chunk, &unpacking));
        }
    }
    metadata->parts[PART_TEXT_CHUNKS].failed |= unpacking.contents.failed;
    buffer_free(&unpacking.contents);
}

/* ---- Writing ---- */

/* Frees the data. */
static void add_built_chunk(struct buffer *chunks, const char *name, struct buffer *data) {
    add_chunk(chunks, name, view_of(data));
    chunks->failed |= data->failed;
    buffer_free(data);
}

/* A text ends at its first zero, and is in Latin-1 or else UTF-8. */
static void write_text(struct buffer *chunks, const char *keyword, struct view text,
                       bool is_latin1) {
    struct buffer data = {0};
    if (!text.size) return;
    buffer_add(&data, keyword, strlen(keyword) + 1);
    if (!is_latin1) buffer_add_number(&data, 0, 4); /* not packed, and in no language */
    buffer_add(&data, text.data, strnlen((const char *)text.data, text.size));
    add_built_chunk(chunks, is_latin1 ? "tEXt" : "iTXt", &data);
}

/* Whether there are bytes beyond ASCII, and all in UTF-8's pattern of a lead and its followers. */
static bool looks_like_utf8(struct view text) {
    unsigned owed = 0, bits = 0;
    for (size_t i = 0; i < text.size; bits |= text.data[i++]) {
        uint8_t byte = text.data[i];
        bool follows = byte >> 6 == 2;
        if (follows != (owed > 0) || byte > 0xf4) return false;
        owed = follows ? owed - 1 : 0U + (byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
    }
    return !owed && bits >= 0x80;
}

/* A JPEG file's comment names no encoding, and what is not UTF-8 is taken for Latin-1. */
static void write_comment(struct buffer *chunks, struct view text) {
    write_text(chunks, "Comment", text, !looks_like_utf8(text));
}

static void write_iptc(struct buffer *chunks, struct view resources) {
    enum { BYTES_IN_LINE = 36 };
    struct buffer text = {0};
    char piece[32];
    if (!resources.size) return;
    buffer_add(&text, piece,
               (size_t)snprintf(piece, sizeof piece, "\nIPTC profile\n%8zu", resources.size));
    for (size_t i = 0; i < resources.size; i++) {
        int length = snprintf(piece, sizeof piece, "%s%02x", i % BYTES_IN_LINE ? "" : "\n",
                              resources.data[i]);
        buffer_add(&text, piece, (size_t)length);
    }
    buffer_add(&text, "\n", 1);
    write_text(chunks, RAW_KEYWORD "iptc", view_of(&text), true);
    chunks->failed |= text.failed;
    buffer_free(&text);
}

static void write_density(struct buffer *chunks, struct density density) {
    if (!density.x || (!density.unit && density.x == density.y)) return;
    double to_metre = density.unit == PER_INCH         ? 1 / 0.0254
                      : density.unit == PER_CENTIMETRE ? 100
                                                       : 1;
    struct buffer data = {0};
    buffer_add_number(&data, (size_t)fmin(round(density.x * to_metre), INT32_MAX), 4);
    buffer_add_number(&data, (size_t)fmin(round(density.y * to_metre), INT32_MAX), 4);
    buffer_add_number(&data, density.unit ? UNIT_METRE : 0, 1);
    add_built_chunk(chunks, "pHYs", &data);
}

void write_png_metadata(const struct metadata *metadata, struct buffer *chunks) {
    const struct buffer *parts = metadata->parts;
    struct view rest = view_of(&parts[PART_COLOR_CHUNKS]);
    for (struct chunk chunk; next_chunk(&rest, &chunk);) {
        /* The two may not stand in one file. */
        if (parts[PART_ICC].size && is_chunk(&chunk, "sRGB")) continue;
        add_chunk(chunks, (const char *)chunk.name, chunk.data);
    }
    write_density(chunks, metadata->density);
    if (parts[PART_EXIF].size) add_chunk(chunks, "eXIf", view_of(&parts[PART_EXIF]));
    write_text(chunks, XMP_KEYWORD, view_of(&parts[PART_XMP]), false);
    write_iptc(chunks, view_of(&parts[PART_IPTC]));
    rest = view_of(&parts[PART_COMMENTS]);
    for (struct view text; next_comment(&rest, &text);) write_comment(chunks, text);
    buffer_add(chunks, parts[PART_TEXT_CHUNKS].data, parts[PART_TEXT_CHUNKS].size);
}
