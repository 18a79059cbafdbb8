/* The arguments of one call, parsed and checked. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "formats.h"

#include <jetpeg.h>

/* Bits, so that an option can name the commands that take it. */
typedef enum command_id {
    COMMAND_DEVICES = 1,
    COMMAND_INFO = 2,
    COMMAND_CHECK = 4,
    COMMAND_CONVERT = 8,
    COMMAND_BENCH = 16,
    COMMAND_RUN = 1024
} command_id;

enum { ROUTE_COUNT = JP_ROUTE_HARDWARE + 1 };

typedef struct dimensions {
    uint32_t width, height; /* 0 when not given */
} dimensions;

typedef struct options {
    command_id command;
    char **inputs;
    size_t input_count;
    const char *output, *report; /* null when not given */
    const output_format *format; /* null when not given */
    jp_context_options context;  /* `device`, `threads` and `max_pixels` are always set */
    jp_decode_options decode;
    jp_encoding encoding;
    const char *jpeg_option; /* the name of one that only JPEG output takes; else null */
    dimensions raw_size, resize, fit;
    jp_filter filter;
    double degrees;
    jp_orientation mirror;          /* 0 when not given */
    jp_threshold_options threshold; /* struct_size is 0 when not given */
    jp_rect crop;
    uint32_t scale; /* the divisor */
    uint32_t batch; /* 0 when not given */
    double seconds;
    bool no_antialias, eight_bit, strip, overwrite, json, quiet, help, version;
} options;

/* Parses what follows the command, whose name is argv[0]. Returns 0, or complains and returns
 * EXIT_WRONG_CALL. */
int options_parse(command_id command, int argc, char **argv, options *parsed);

/* Whether a path is "-", which names standard input or output. */
bool is_standard_stream(const char *path);

#endif
