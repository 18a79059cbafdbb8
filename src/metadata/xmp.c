/* A packet is searched, not parsed as XML: each colon may be in a prefixed name, and the bytes
 * around the name tell an element from an attribute. So a malformed packet is still cleaned, and
 * what stays is copied byte for byte. Prefixes are not resolved to their namespaces. */
#include "metadata/xmp.h"

/* In these lists a name that starts with a colon has any prefix, and a star stands for any end. */
static const char *const STALE[] = {
    /* Pictures. */
    "xmp:Thumbnails", "xap:Thumbnails", "xmpGImg:image", "xapGImg:image", "GImage:Data",
    "GDepth:Data",
    /* What follows the file's end, or lies in further segments. */
    "Container:Directory", "GContainer:Directory", "hdrgm:Version", "GCamera:MotionPhoto",
    "Camera:MotionPhoto", "GCamera:MicroVideo", "GCamera:MicroVideoOffset",
    "xmpNote:HasExtendedXMP",
    /* The size. */
    "exif:PixelXDimension", "exif:PixelYDimension", "tiff:ImageWidth", "tiff:ImageLength", NULL};

/* Faces and other areas of the picture. */
static const char *const REGIONS[] = {"mwg-rs:Regions",   "MP:RegionInfo",        ":ImageRegion",
                                      "exif:SubjectArea", "exif:SubjectLocation", NULL};

/* "Longtitude" is how some drones spell it. */
static const char *const PLACES[] = {
    ":GPS*",      ":Gps*",        ":Latitude", ":Longitude", ":Longtitude",    ":AbsoluteAltitude",
    ":Location*", ":Sublocation", ":City",     ":State",     ":ProvinceState", ":Country*",
    NULL};

struct property {
    const char *begin; /* its `<`, or an attribute's name */
    const char *name, *colon, *name_end;
    char quote;        /* 0 for an element */
    const char *after; /* the name, or the opening quote */
};

struct reader {
    const char *begin, *next, *end;
};

static struct reader read_xmp(struct view xmp) {
    const char *text = (const char *)xmp.data;
    return (struct reader){text, text, xmp.size ? text + xmp.size : text};
}

static bool is_one_of(char letter, const char *letters) {
    return letter && strchr(letters, letter);
}

/* The locale has no say in XML. */
static bool is_in_name(char letter) {
    char lower = (char)(letter | 0x20);
    return (lower >= 'a' && lower <= 'z') || is_one_of(letter, "0123456789-_.");
}

static const char *skip_spaces(const char *from, const char *end) {
    while (from < end && is_one_of(*from, " \t\r\n")) from++;
    return from;
}

/* Just past the next such bytes, or the end. */
static const char *past(const char *from, const char *end, const char *bytes, size_t size) {
    const char *found = memmem(from, (size_t)(end - from), bytes, size);
    return found ? found + size : end;
}

/* Whether the name is an element's or an attribute's. */
static bool complete_property(const struct reader *reader, struct property *found) {
    const char *end = reader->end, *next = skip_spaces(found->name_end, end);
    if (found->name == reader->begin || next == end) return false;
    found->begin = found->name - 1, found->after = found->name_end, found->quote = 0;
    if (*found->begin == '<') return true;
    if (*next != '=' || !is_one_of(*found->begin, " \t\r\n")) return false;
    next = skip_spaces(next + 1, end);
    if (next == end || !is_one_of(*next, "\"'")) return false;
    found->quote = *next, found->after = next + 1;
    return true;
}

/* Goes on after the name, so the properties inside an element come next. */
static bool next_property(struct reader *reader, struct property *found) {
    while (reader->next < reader->end) {
        const char *colon = memchr(reader->next, ':', (size_t)(reader->end - reader->next));
        if (!colon) break;
        const char *name = colon, *name_end = colon + 1;
        while (name > reader->next && is_in_name(name[-1])) name--;
        while (name_end < reader->end && is_in_name(*name_end)) name_end++;
        *found = (struct property){.name = name, .colon = colon, .name_end = name_end};
        reader->next = name_end;
        if (complete_property(reader, found)) return true;
    }
    return false;
}

static bool is_named(const struct property *property, const char *name) {
    const char *own = *name == ':' ? property->colon : property->name;
    size_t size = (size_t)(property->name_end - own), wanted = strcspn(name, "*");
    return (name[wanted] ? size >= wanted : size == wanted) && !memcmp(own, name, wanted);
}

static bool is_among(const struct property *property, const char *const *names) {
    while (*names && !is_named(property, *names)) names++;
    return *names;
}

/* Moves the reader to it. */
static const char *value_of(struct reader *reader, const struct property *property) {
    const char *value =
        property->quote ? property->after : past(property->after, reader->end, ">", 1);
    return reader->next = skip_spaces(value, reader->end);
}

static void skip_property(struct reader *reader, const struct property *property) {
    const char *end = reader->end;
    reader->next = past(property->after, end, property->quote ? &property->quote : ">", 1);
    if (property->quote || reader->next == end || reader->next[-2] == '/') return;
    size_t size = (size_t)(property->name_end - property->name);
    /* A longer name may start with this one. */
    while ((reader->next = past(reader->next, end, "</", 2)) < end) {
        const char *name = reader->next;
        while (reader->next < end && (is_in_name(*reader->next) || *reader->next == ':'))
            reader->next++;
        if ((size_t)(reader->next - name) == size && !memcmp(name, property->name, size)) break;
    }
    reader->next = past(reader->next, end, ">", 1);
}

static bool is_digit_at(const char *at, const char *end) {
    return at < end && *at >= '0' && *at <= '9';
}

unsigned xmp_orientation(struct view xmp) {
    static const char NAME[] = "tiff:Orientation";
    if (!xmp.size || !memmem(xmp.data, xmp.size, NAME, strlen(NAME))) return 0;
    struct reader reader = read_xmp(xmp);
    for (struct property found; next_property(&reader, &found);) {
        if (!is_named(&found, NAME)) continue;
        const char *value = value_of(&reader, &found);
        if (is_digit_at(value, reader.end) && *value != '9') return (unsigned)(*value - '0');
    }
    return 0;
}

uint64_t xmp_appended_bytes(struct view xmp) {
    enum { MOST_DIGITS = 10 };
    struct reader reader = read_xmp(xmp);
    uint64_t items = 0, video = 0;
    for (struct property found; next_property(&reader, &found);) {
        bool is_item = is_named(&found, "Item:Length");
        if (!is_item && !is_named(&found, ":MicroVideoOffset")) continue;
        const char *digit = value_of(&reader, &found);
        uint64_t length = 0;
        for (int i = 0; i < MOST_DIGITS && is_digit_at(digit, reader.end); i++) {
            length = 10 * length + (unsigned)(*digit++ - '0');
        }
        *(is_item ? &items : &video) += length;
    }
    return items > video ? items : video;
}

static bool is_dropped(const struct property *property, const struct changes *changes) {
    return is_among(property, STALE) ||
           ((changes->reframed || changes->turned) && is_among(property, REGIONS)) ||
           (changes->drops_location && is_among(property, PLACES));
}

void update_xmp(struct buffer *xmp, const struct changes *changes) {
    if (!xmp->size) return;
    struct reader reader = read_xmp(view_of(xmp));
    struct buffer kept = {0};
    const char *copied = reader.begin;
    for (struct property found; next_property(&reader, &found);) {
        if (is_dropped(&found, changes)) {
            if (found.begin > copied) buffer_add(&kept, copied, (size_t)(found.begin - copied));
            skip_property(&reader, &found);
            copied = reader.next;
        } else if (changes->turned && is_named(&found, "tiff:Orientation")) {
            const char *value = value_of(&reader, &found);
            if (is_digit_at(value, reader.end)) xmp->data[value - reader.begin] = '1';
        }
    }
    buffer_add(&kept, copied, (size_t)(reader.end - copied));
    buffer_replace(xmp, kept);
}
