#include "values.h"

#include "formats.h"
#include "support.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

enum { COLORS = 3 };

/* Reads decimal digits and moves `text` past them. strtoull alone would take signs and spaces. */
static bool take_number(const char **text, uint64_t most, uint64_t *number) {
    if (!isdigit((unsigned char)**text)) return false;
    char *end;
    errno = 0;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0 && *number <= most;
}

bool parse_count(const char *text, uint64_t most, uint64_t *count) {
    return take_number(&text, most, count) && *text == '\0' && *count > 0;
}

bool parse_small_count(const char *text, uint32_t most, uint32_t *count) {
    uint64_t wide;
    if (!parse_count(text, most, &wide)) return false;
    *count = (uint32_t)wide;
    return true;
}

bool parse_size(const char *text, uint64_t *bytes) {
    static const char units[] = "KMGT";
    if (!take_number(&text, UINT64_MAX, bytes) || *bytes == 0) return false;
    if (*text == '\0') return true;
    const char *unit = strchr(units, toupper((unsigned char)*text++));
    if (!unit || (*text && strcasecmp(text, "B") != 0 && strcasecmp(text, "iB") != 0)) return false;
    return !__builtin_mul_overflow(*bytes, (uint64_t)1024 << (10 * (unit - units)), bytes);
}

bool parse_crop(const char *text, jp_rect *crop) {
    static const char after[] = "x++"; /* the last field ends with the string */
    uint32_t *fields[] = {&crop->width, &crop->height, &crop->x, &crop->y};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        uint64_t number;
        if (!take_number(&text, UINT32_MAX, &number) || *text++ != after[i]) return false;
        *fields[i] = (uint32_t)number;
    }
    return crop->width > 0 && crop->height > 0;
}

bool parse_dimensions(const char *text, dimensions *size) {
    uint64_t width;
    if (!take_number(&text, INT32_MAX, &width) || width == 0 || *text++ != 'x') return false;
    size->width = (uint32_t)width;
    return parse_small_count(text, INT32_MAX, &size->height);
}

bool parse_route(const char *text, jp_route *route) {
    for (int i = 0; i < ROUTE_COUNT; i++) {
        *route = (jp_route)i;
        if (strcmp(text, jp_route_name(*route)) == 0) return true;
    }
    return false;
}

bool parse_scale(const char *text, uint32_t *divisor) {
    return strncmp(text, "1/", 2) == 0 && parse_small_count(text + 2, 8, divisor) &&
           powerof2(*divisor);
}

bool parse_real(const char *text, double least, double most, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end != text && *end == '\0' && *number >= least && *number <= most;
}

bool parse_restart(const char *text, uint16_t *interval) {
    uint64_t number;
    if (!take_number(&text, UINT16_MAX, &number)) return false;
    *interval = (uint16_t)number;
    return *text == '\0';
}

/* The place of `text` among the words, counted from 1; or 0. Callers make an enum of the place, so
 * their words are in that enum's order. */
static int find_word(const char *text, const char *const *words) {
    for (int i = 0; words[i]; i++)
        if (strcmp(text, words[i]) == 0) return i + 1;
    return 0;
}

bool parse_subsampling(const char *text, jp_subsampling *subsampling) {
    static const char *const names[] = {"444", "422", "420", "440", "411", "410", "gray", NULL};
    *subsampling = (jp_subsampling)find_word(text, names);
    return *subsampling != JP_SUBSAMPLING_DEFAULT;
}

bool parse_filter(const char *text, jp_filter *filter) {
    static const char *const names[] = {"nearest", "box",     "bilinear", "hamming",
                                        "bicubic", "lanczos", NULL};
    *filter = (jp_filter)find_word(text, names);
    return *filter != JP_FILTER_DEFAULT;
}

bool parse_mirror(const char *text, jp_orientation *mirror) {
    static const char *const names[] = {"left-right", "both", "top-bottom", NULL};
    *mirror = (jp_orientation)(JP_ORIENT_COPY + find_word(text, names));
    return *mirror != JP_ORIENT_COPY;
}

static bool take_word(const char **text, const char *word) {
    if (strncmp(*text, word, strlen(word)) != 0) return false;
    *text += strlen(word);
    return true;
}

bool parse_matrix(const char *text, jp_yuv_matrix *matrix) {
    static const char *const names[] = {"601", "709", "2020", NULL};
    take_word(&text, "bt");
    *matrix = (jp_yuv_matrix)MAX(find_word(text, names) - 1, 0);
    return find_word(text, names);
}

bool parse_range(const char *text, jp_yuv_range *range) {
    *range = strcmp(text, "full") == 0 ? JP_YUV_FULL_RANGE : JP_YUV_LIMITED_RANGE;
    return *range == JP_YUV_FULL_RANGE || strcmp(text, "limited") == 0;
}

static uint32_t codec_named(const char *name) {
    for (jp_codec codec = 0; jp_describe_codec(codec); codec++)
        if (strcasecmp(name, jp_describe_codec(codec)->name) == 0 || is_extension_of(codec, name))
            return JP_CODEC_BIT(codec);
    return strcmp(name, "all") == 0 ? JP_ALL_CODECS : 0;
}

bool parse_codecs(const char *text, uint32_t *codecs) {
    char *copy = new_string("%s", text), *rest = copy;
    uint32_t latest = 1;
    for (*codecs = 0; rest && latest; *codecs |= latest) latest = codec_named(strsep(&rest, ","));
    free(copy);
    return latest;
}

bool parse_colors(const char *text, jp_colors *colors) {
    *colors = strcasecmp(text, "srgb") == 0 ? JP_COLORS_SRGB : JP_COLORS_STORED;
    return *colors == JP_COLORS_SRGB || strcmp(text, "stored") == 0;
}

bool parse_mode(const char *text, jp_thumbnail_mode *mode) {
    static const char *const names[] = {"fit", "crop", "pad"};
    for (*mode = 0; *mode < COUNT_OF(names); ++*mode)
        if (strcmp(text, names[*mode]) == 0) return true;
    return false;
}

bool parse_kinds(const char *text, uint32_t *kinds) {
    static const char *const names[] = {"exif",    "icc",     "xmp",     "iptc",
                                        "comment", "density", "location"};
    *kinds = strcmp(text, "all") == 0 ? JP_METADATA_ALL : 0;
    if (*kinds) return true;
    do {
        size_t bit = 0;
        while (bit < COUNT_OF(names) && !take_word(&text, names[bit])) bit++;
        if (bit == COUNT_OF(names)) return false;
        *kinds |= 1U << bit;
    } while (take_word(&text, ","));
    return *text == '\0';
}

/* WxH, Wx, xH, one side for both, or a percentage. */
static bool take_thumbnail_size(const char **text, jp_thumbnail_size *size) {
    enum { LONGEST_SIDE = 1 << 24 };
    uint64_t width = 0, height = 0;
    size_t digits = strspn(*text, "0123456789.");
    if ((*text)[digits] == '%') {
        char *end;
        *size = (jp_thumbnail_size){.percent = strtod(*text, &end)};
        *text = end;
        return take_word(text, "%") && size->percent > 0 && size->percent <= LONGEST_SIDE;
    }
    if (digits && !(take_number(text, LONGEST_SIDE, &width) && width)) return false;
    if (!take_word(text, "x"))
        height = width;
    else if (isdigit((unsigned char)**text) &&
             !(take_number(text, LONGEST_SIDE, &height) && height))
        return false;
    *size = (jp_thumbnail_size){.width = (uint32_t)width, .height = (uint32_t)height};
    return width || height;
}

static bool has_size(const size_list *sizes, jp_thumbnail_size size) {
    for (const jp_thumbnail_size *own = sizes->items; own < sizes->items + sizes->count; own++)
        if (own->width == size.width && own->height == size.height && own->percent == size.percent)
            return true;
    return false;
}

bool parse_thumbnail_sizes(const char *text, size_list *sizes) {
    do {
        jp_thumbnail_size size;
        if (sizes->count == MOST_SIZES || !take_thumbnail_size(&text, &size)) return false;
        if (!has_size(sizes, size)) sizes->items[sizes->count++] = size;
    } while (take_word(&text, ","));
    return *text == '\0';
}

static bool parse_hexadecimal_color(const char *text, uint64_t levels[COLORS]) {
    take_word(&text, "#");
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    if (text[digits] || (digits != 3 && digits != 6)) return false;
    unsigned long all = strtoul(text, NULL, 16);
    for (unsigned c = 0; c < COLORS; c++)
        levels[COLORS - 1 - c] = digits == 3 ? (all >> 4 * c & 15) * 17 : all >> 8 * c & 255;
    return true;
}

bool parse_color(const char *text, jp_background *color) {
    static const char *const names[] = {"white", "black", "gray", "grey", NULL};
    static const char *const values[] = {NULL, "#fff", "#000", "#808080", "#808080"};
    if (find_word(text, names)) text = values[find_word(text, names)];
    uint64_t levels[COLORS] = {0};
    /* Three bare digits could as well be one level. */
    bool parsed = (*text == '#' || strlen(text) == 6) && parse_hexadecimal_color(text, levels);
    if (!parsed)
        parsed = take_number(&text, UINT8_MAX, &levels[0]) && take_word(&text, ",") &&
                 take_number(&text, UINT8_MAX, &levels[1]) && take_word(&text, ",") &&
                 take_number(&text, UINT8_MAX, &levels[2]) && *text == '\0';
    *color = (jp_background){true, (uint8_t)levels[0], (uint8_t)levels[1], (uint8_t)levels[2]};
    return parsed;
}

/* N, or R/G/B. */
static bool take_levels(const char **text, float levels[COLORS]) {
    size_t count = 0;
    do {
        uint64_t number;
        if (count == COLORS || !take_number(text, UINT8_MAX, &number)) return false;
        levels[count++] = (float)number;
    } while (take_word(text, "/"));
    if (count == 1) levels[1] = levels[2] = levels[0];
    return count != 2;
}

/* LEVEL[:VALUE]. Without a value, samples are clamped to the level. */
static bool take_rule(const char **text, float levels[COLORS], float values[COLORS]) {
    if (!take_levels(text, levels)) return false;
    memcpy(values, levels, COLORS * sizeof *values);
    return !take_word(text, ":") || take_levels(text, values);
}

bool parse_threshold(const char *text, jp_threshold_options *levels) {
    /* As they start, the bounds change nothing, and alpha's stay so. */
    *levels = (jp_threshold_options){.struct_size = sizeof *levels,
                                     .kind = JP_THRESHOLD_BOTH,
                                     .high = {UINT8_MAX, UINT8_MAX, UINT8_MAX, UINT8_MAX},
                                     .above = {UINT8_MAX, UINT8_MAX, UINT8_MAX, UINT8_MAX}};
    if (take_word(&text, "binary:") || isdigit((unsigned char)*text)) {
        levels->kind = JP_THRESHOLD_BINARY;
        levels->high[COLORS] = UINT8_MAX / 2.0F;
        return take_levels(&text, levels->high) && *text == '\0';
    }
    bool has_less = false, has_greater = false;
    do {
        bool taken = false;
        if (!has_less && take_word(&text, "lt:"))
            taken = has_less = take_rule(&text, levels->low, levels->below);
        else if (!has_greater && take_word(&text, "gt:"))
            taken = has_greater = take_rule(&text, levels->high, levels->above);
        if (!taken) return false;
    } while (take_word(&text, ","));
    return *text == '\0';
}
