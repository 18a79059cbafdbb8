/* JSON syntax (RFC 8259). */
#include "json.h"

#include <inttypes.h>

/* The length of the well-formed UTF-8 character at `text`, or 0 (RFC 3629, section 4). */
static size_t character_length(const unsigned char *text) {
    const unsigned lead = text[0];
    if (lead < 0x80) return 1;
    if (lead < 0xC2 || lead > 0xF4) return 0;
    if ((lead == 0xE0 && text[1] < 0xA0) || (lead == 0xED && text[1] > 0x9F) ||
        (lead == 0xF0 && text[1] < 0x90) || (lead == 0xF4 && text[1] > 0x8F)) {
        return 0;
    }
    const size_t length = 2 + (size_t)(lead >= 0xE0) + (size_t)(lead >= 0xF0);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80) return 0;
    }
    return length;
}

static void write_quoted(FILE *file, const char *text) {
    fputc('"', file);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const size_t length = character_length(at);
        if (!length) {
            fputs("\\ufffd", file);
        } else if (*at < ' ') {
            fprintf(file, "\\u%04x", *at);
        } else {
            if (*at == '"' || *at == '\\') fputc('\\', file);
            fwrite(at, 1, length, file);
        }
        at += length ? length : 1;
    }
    fputc('"', file);
}

static void new_line(const json *out) {
    fprintf(out->file, "\n%*s", 2 * out->depth, "");
}

static void begin_value(json *out, const char *key) {
    if (out->after_value) fputc(',', out->file);
    if (out->depth) new_line(out);
    if (key) {
        write_quoted(out->file, key);
        fputs(": ", out->file);
    }
    out->after_value = true;
}

static void open_bracket(json *out, const char *key, char bracket) {
    begin_value(out, key);
    fputc(bracket, out->file);
    out->depth++;
    out->after_value = false;
}

static void close_bracket(json *out, char bracket) {
    out->depth--;
    if (out->after_value) new_line(out);
    fputc(bracket, out->file);
    if (!out->depth) fputc('\n', out->file);
    out->after_value = true;
}

void json_begin_object(json *out, const char *key) {
    open_bracket(out, key, '{');
}

void json_end_object(json *out) {
    close_bracket(out, '}');
}

void json_begin_array(json *out, const char *key) {
    open_bracket(out, key, '[');
}

void json_end_array(json *out) {
    close_bracket(out, ']');
}

void json_string(json *out, const char *key, const char *text) {
    begin_value(out, key);
    if (text) {
        write_quoted(out->file, text);
    } else {
        fputs("null", out->file);
    }
}

void json_count(json *out, const char *key, uint64_t value) {
    begin_value(out, key);
    fprintf(out->file, "%" PRIu64, value);
}

void json_bool(json *out, const char *key, bool value) {
    begin_value(out, key);
    fputs(value ? "true" : "false", out->file);
}

void json_number(json *out, const char *key, double value) {
    begin_value(out, key);
    fprintf(out->file, "%.7g", value);
}

void json_measure(json *out, const char *key, double value) {
    if (value > 0) {
        json_number(out, key, value);
    } else {
        json_string(out, key, NULL);
    }
}
