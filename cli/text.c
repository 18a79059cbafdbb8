#include "text.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct character {
    uint32_t code;
    size_t length; /* in bytes */
    bool valid;
} character;

/* Decodes by RFC 3629 and not by the locale, which is often plain "C" in a container. */
static character next_character(const char *text) {
    static const uint32_t smallest_code[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    const character single = {.code = bytes[0], .length = 1, .valid = bytes[0] < 0x80};
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4) return single;

    size_t length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return single;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    if (code < smallest_code[length] || code > 0x10FFFF || surrogate) return single;
    return (character){.code = code, .length = length, .valid = true};
}

static bool is_control(uint32_t code) {
    bool breaks_or_reorders =
        (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || breaks_or_reorders;
}

void print_visible(FILE *stream, const char *text) {
    while (*text) {
        character next = next_character(text);
        if (next.valid && !is_control(next.code))
            fwrite(text, 1, next.length, stream);
        else
            for (size_t i = 0; i < next.length; i++) fprintf(stream, "\\x%02x", (uint8_t)text[i]);
        text += next.length;
    }
}

void print_json_string(FILE *stream, const char *text) {
    if (!text) {
        fputs("null", stream);
        return;
    }
    fputc('"', stream);
    while (*text) {
        character next = next_character(text);
        if (!next.valid)
            fprintf(stream, "\\\\x%02x", next.code);
        else if (is_control(next.code))
            fprintf(stream, "\\u%04x", next.code);
        else if (next.code == '"' || next.code == '\\')
            fprintf(stream, "\\%c", *text);
        else
            fwrite(text, 1, next.length, stream);
        text += next.length;
    }
    fputc('"', stream);
}
