#include "jpeg/xmp.h"

#include <stdio.h>
#include <string.h>

#include "base/sizes.h"

static const char *const STALE_PROPERTIES[] = {
    /* Pictures. */
    "xmp:Thumbnails", "xap:Thumbnails", "xmpGImg:image", "xapGImg:image", "GImage:Data",
    "GDepth:Data",
    /* What follows the file's end, or lies in further segments. */
    "Container:Directory", "GContainer:Directory", "hdrgm:Version", "GCamera:MotionPhoto",
    "Camera:MotionPhoto", "GCamera:MicroVideo", "GCamera:MicroVideoOffset",
    "xmpNote:HasExtendedXMP",
    /* The size. */
    "exif:PixelXDimension", "exif:PixelYDimension", "tiff:ImageWidth", "tiff:ImageLength"};

struct span {
    char *begin, *end;
};

static bool is_one_of(char letter, const char *letters) {
    return letter && strchr(letters, letter);
}

/* Just past the next `text`, or null. */
static char *past(char *from, const char *end, const char *text) {
    char *found = from ? memmem(from, (size_t)(end - from), text, strlen(text)) : NULL;
    return found ? found + strlen(text) : NULL;
}

static char *skip_spaces(char *from, const char *end) {
    while (from < end && is_one_of(*from, " \t\r\n")) from++;
    return from;
}

static char *end_of_element(char *from, const char *end, const char *name) {
    char closing[64], *content = past(from, end, ">");
    if (!content || content[-2] == '/') return content;
    snprintf(closing, sizeof closing, "</%s", name);
    return past(past(content, end, closing), end, ">");
}

/* Moves `rest` past the next element or attribute of this name, and gives all of it. */
static bool next_property(struct span *rest, const char *name, struct span *found) {
    for (char *after = rest->begin; (after = past(after, rest->end, name));) {
        char *begin = after - strlen(name), *next = skip_spaces(after, rest->end);
        if (begin == rest->begin || next == rest->end) continue;
        if (begin[-1] == '<' && is_one_of(*after, " \t\r\n/>")) {
            *found = (struct span){begin - 1, end_of_element(after, rest->end, name)};
        } else if (is_one_of(begin[-1], " \t\r\n") && *next == '=') {
            char *quote = skip_spaces(next + 1, rest->end);
            if (quote == rest->end || !is_one_of(*quote, "\"'")) continue;
            *found = (struct span){begin, past(quote + 1, rest->end, (char[]){*quote, 0})};
        } else {
            continue;
        }
        if (!found->end) found->end = rest->end;
        rest->begin = found->end;
        return true;
    }
    return false;
}

void update_xmp(char *text, size_t size, bool upright) {
    struct span all;
    all.begin = text, all.end = text + size;
    struct span found;
    for (size_t i = 0; i < COUNT_OF(STALE_PROPERTIES); i++) {
        for (struct span rest = all; next_property(&rest, STALE_PROPERTIES[i], &found);) {
            memset(found.begin, ' ', (size_t)(found.end - found.begin));
        }
    }
    for (struct span rest = all; upright && next_property(&rest, "tiff:Orientation", &found);) {
        /* An element may declare a namespace, with digits in it, before the value. */
        char *digit = found.end - 1;
        while (digit > found.begin && !is_one_of(*digit, "0123456789")) digit--;
        if (digit > found.begin) *digit = '1';
    }
}
