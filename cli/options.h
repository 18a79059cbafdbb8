/* The arguments of one call, parsed and checked. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "formats.h"
#include "values.h"

#include <jetpeg.h>

/* Bits, so that an option can name the commands that take it. */
typedef enum command_id {
    COMMAND_DEVICES = 1,
    COMMAND_INFO = 2,
    COMMAND_CHECK = 4,
    COMMAND_CONVERT = 8,
    COMMAND_THUMBNAIL = 32,
    COMMAND_BENCH = 16,
    COMMAND_LOSSLESS = 512,
    COMMAND_RUN = 1024
} command_id;

typedef struct options {
    command_id command;
    const char *command_name;
    char **inputs;
    size_t input_count;
    const char *output, *report; /* null when not given */
    const output_format *format; /* null when not given */
    jp_context_options context;  /* `device`, `threads` and `max_pixels` are always set */
    jp_decode_options decode;
    jp_encoding encoding;
    uint64_t given;                  /* a bit for each option's place in its table */
    const output_format *raw_format; /* of raw input; RGB for any other */
    jp_convert_options input_yuv, output_yuv;
    dimensions raw_size, resize, fit;
    size_list sizes;
    jp_thumbnail_mode mode;
    uint32_t keep; /* jp_metadata kinds */
    bool enlarge;
    jp_filter filter;
    double degrees;
    jp_orientation mirror;          /* 0 when not given */
    jp_threshold_options threshold; /* struct_size is 0 when not given */
    jp_rect crop;
    uint32_t scale; /* the divisor */
    uint32_t batch; /* 0 when not given */
    double seconds;
    bool trim, baseline;
    bool no_antialias, eight_bit, strip, frames, overwrite, skip_existing, json, quiet, help,
        version;
} options;

/* Parses what follows the command, whose name is argv[0]. Returns 0, or complains and returns
 * EXIT_WRONG_CALL. */
int options_parse(command_id command, int argc, char **argv, options *parsed);

/* The same for options that the output's format has no use for. */
int options_check_format(const options *call, const output_format *format);

/* Whether a path is "-", which names standard input or output. */
bool is_standard_stream(const char *path);

#endif
