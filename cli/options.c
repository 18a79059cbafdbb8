#include "options.h"

#include "base/cores.h"
#include "support.h"
#include "values.h"

#include <float.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { MAX_THREADS = 1024, MAX_BATCH = 65536, MAX_SECONDS = 86400, DEFAULT_MAX_PIXELS = 1 << 28 };

/* Options without a letter get codes that no letter has. */
enum {
    OPTION_HELP = 'h',
    OPTION_OUTPUT = 'o',
    OPTION_QUIET = 'q',
    OPTION_BACKGROUND = UCHAR_MAX + 1,
    OPTION_BASELINE,
    OPTION_BATCH,
    OPTION_COLOR,
    OPTION_CROP,
    OPTION_DEVICE,
    OPTION_EIGHT_BIT,
    OPTION_ENLARGE,
    OPTION_FILTER,
    OPTION_FIT,
    OPTION_FORMAT,
    OPTION_FORMATS,
    OPTION_FRAMES,
    OPTION_JSON,
    OPTION_KEEP,
    OPTION_LOSSLESS,
    OPTION_MATRIX,
    OPTION_MAX_PIXELS,
    OPTION_MAX_SCANS,
    OPTION_MEMORY,
    OPTION_MIRROR,
    OPTION_MODE,
    OPTION_NO_ANTIALIAS,
    OPTION_NO_ORIENT,
    OPTION_OPTIMIZE,
    OPTION_OUTPUT_MATRIX,
    OPTION_OUTPUT_RANGE,
    OPTION_OVERWRITE,
    OPTION_PROGRESSIVE,
    OPTION_QUALITY,
    OPTION_RANGE,
    OPTION_RAW_FORMAT,
    OPTION_RAW_SIZE,
    OPTION_REPORT,
    OPTION_RESIZE,
    OPTION_RESTART,
    OPTION_ROTATE,
    OPTION_ROUTE,
    OPTION_SCALE,
    OPTION_SECONDS,
    OPTION_SIZE,
    OPTION_SKIP_EXISTING,
    OPTION_STRICT,
    OPTION_STRIP,
    OPTION_STRIP_LOCATION,
    OPTION_SUBSAMPLING,
    OPTION_THREADS,
    OPTION_THRESHOLD,
    OPTION_TRIM,
    OPTION_UPRIGHT,
    OPTION_VERSION
};

enum {
    WRITING = COMMAND_CONVERT | COMMAND_LOSSLESS,
    ENCODING = COMMAND_CONVERT | COMMAND_THUMBNAIL,
    REPORTING = COMMAND_CHECK | WRITING | ENCODING,
    DECODING = REPORTING | COMMAND_BENCH,
    EVERY_COMMAND = DECODING | COMMAND_INFO | COMMAND_DEVICES | COMMAND_RUN
};

typedef struct option_rule {
    const char *name;
    int code;
    unsigned commands;
    const char *value; /* what it takes, in words; null for a switch */
} option_rule;

static const option_rule rules[] = {
    {"8-bit", OPTION_EIGHT_BIT, COMMAND_CONVERT, NULL},
    {"background", OPTION_BACKGROUND, ENCODING, "white, black, gray, #RRGGBB or R,G,B"},
    {"baseline", OPTION_BASELINE, COMMAND_LOSSLESS, NULL},
    {"batch", OPTION_BATCH, COMMAND_BENCH, "a number from 1 to 65536"},
    {"color", OPTION_COLOR, COMMAND_CONVERT, "srgb or stored"},
    {"crop", OPTION_CROP, WRITING | COMMAND_BENCH, "WxH+X+Y, such as 640x480+10+20"},
    {"device", OPTION_DEVICE, DECODING, "auto, cpu, cuda[:N] or opencl[:N]"},
    {"enlarge", OPTION_ENLARGE, COMMAND_THUMBNAIL, NULL},
    {"filter", OPTION_FILTER, ENCODING, "nearest, box, bilinear, hamming, bicubic or lanczos"},
    {"fit", OPTION_FIT, COMMAND_CONVERT, "WxH, such as 512x512"},
    {"format", OPTION_FORMAT, ENCODING, FORMAT_NAMES},
    {"formats", OPTION_FORMATS, (DECODING & ~COMMAND_LOSSLESS) | COMMAND_INFO,
     "all, or a list such as jpeg,png,webp"},
    {"frames", OPTION_FRAMES, COMMAND_CONVERT, NULL},
    {"help", OPTION_HELP, EVERY_COMMAND, NULL},
    {"json", OPTION_JSON, COMMAND_INFO | COMMAND_BENCH, NULL},
    {"keep", OPTION_KEEP, COMMAND_THUMBNAIL,
     "all, or a list of exif, icc, xmp, iptc, comment, density and location"},
    {"lossless", OPTION_LOSSLESS, ENCODING, NULL},
    {"matrix", OPTION_MATRIX, COMMAND_CONVERT, "bt601, bt709 or bt2020"},
    {"max-pixels", OPTION_MAX_PIXELS, DECODING, "a whole number above 0"},
    {"max-scans", OPTION_MAX_SCANS, DECODING, "a whole number above 0"},
    {"memory", OPTION_MEMORY, DECODING, "a size such as 512M or 2G"},
    {"mirror", OPTION_MIRROR, WRITING, "left-right, top-bottom or both"},
    {"mode", OPTION_MODE, COMMAND_THUMBNAIL, "fit, crop or pad"},
    {"no-antialias", OPTION_NO_ANTIALIAS, COMMAND_CONVERT, NULL},
    {"no-orient", OPTION_NO_ORIENT, DECODING & ~COMMAND_LOSSLESS, NULL},
    {"optimize", OPTION_OPTIMIZE, WRITING | ENCODING, NULL},
    {"output", OPTION_OUTPUT, WRITING | ENCODING, "a file, a folder or -"},
    {"output-matrix", OPTION_OUTPUT_MATRIX, COMMAND_CONVERT, "bt601, bt709 or bt2020"},
    {"output-range", OPTION_OUTPUT_RANGE, COMMAND_CONVERT, "limited or full"},
    {"overwrite", OPTION_OVERWRITE, REPORTING, NULL},
    {"progressive", OPTION_PROGRESSIVE, WRITING | ENCODING, NULL},
    {"quality", OPTION_QUALITY, ENCODING, "a number from 1 to 100"},
    {"quiet", OPTION_QUIET, REPORTING, NULL},
    {"range", OPTION_RANGE, COMMAND_CONVERT, "limited or full"},
    {"raw-format", OPTION_RAW_FORMAT, COMMAND_CONVERT, RAW_FORMAT_NAMES},
    {"raw-size", OPTION_RAW_SIZE, COMMAND_CONVERT, "WxH, such as 1920x1080"},
    {"report", OPTION_REPORT, REPORTING, "a file or -"},
    {"resize", OPTION_RESIZE, COMMAND_CONVERT, "WxH, such as 1280x720"},
    {"restart", OPTION_RESTART, COMMAND_CONVERT, "a number from 0 to 65535"},
    {"rotate", OPTION_ROTATE, WRITING, "a number of degrees, such as 90 or -2.5"},
    {"route", OPTION_ROUTE, DECODING, "auto, gpu, hybrid, cpu or hardware"},
    {"scale", OPTION_SCALE, COMMAND_CONVERT | COMMAND_BENCH, "1/1, 1/2, 1/4 or 1/8"},
    {"seconds", OPTION_SECONDS, COMMAND_BENCH, "a number from 0 to 86400"},
    {"size", OPTION_SIZE, COMMAND_THUMBNAIL,
     "up to 16 sizes such as 320x240, 320x, x240, 320 or 50%"},
    {"skip-existing", OPTION_SKIP_EXISTING, WRITING | ENCODING, NULL},
    {"strict", OPTION_STRICT, DECODING, NULL},
    {"strip", OPTION_STRIP, WRITING, NULL},
    {"strip-location", OPTION_STRIP_LOCATION, WRITING, NULL},
    {"subsampling", OPTION_SUBSAMPLING, ENCODING, "444, 422, 420, 440, 411, 410 or gray"},
    {"threads", OPTION_THREADS, DECODING, "a number from 1 to 1024"},
    {"threshold", OPTION_THRESHOLD, COMMAND_CONVERT,
     "LEVEL, lt:LEVEL[:VALUE], gt:LEVEL[:VALUE] or lt:...,gt:..., from 0 to 255"},
    {"trim", OPTION_TRIM, COMMAND_LOSSLESS, NULL},
    {"upright", OPTION_UPRIGHT, COMMAND_LOSSLESS, NULL},
    {"version", OPTION_VERSION, EVERY_COMMAND, NULL},
};

/* Returns false for a value that the option cannot take. */
static bool apply_value(int code, const char *value, options *parsed) {
    switch (code) {
    case OPTION_BACKGROUND: return parse_color(value, &parsed->decode.background);
    case OPTION_COLOR: return parse_colors(value, &parsed->decode.color);
    case OPTION_KEEP: return parse_kinds(value, &parsed->keep);
    case OPTION_MODE: return parse_mode(value, &parsed->mode);
    case OPTION_SIZE: return parse_thumbnail_sizes(value, &parsed->sizes);
    case OPTION_FORMATS: return parse_codecs(value, &parsed->decode.codecs);
    case OPTION_MATRIX: return parse_matrix(value, &parsed->input_yuv.matrix);
    case OPTION_RANGE: return parse_range(value, &parsed->input_yuv.range);
    case OPTION_OUTPUT_MATRIX: return parse_matrix(value, &parsed->output_yuv.matrix);
    case OPTION_OUTPUT_RANGE: return parse_range(value, &parsed->output_yuv.range);
    case OPTION_RAW_FORMAT: return is_raw(parsed->raw_format = output_format_named(value));
    case OPTION_BATCH: return parse_small_count(value, MAX_BATCH, &parsed->batch);
    case OPTION_CROP: return parse_crop(value, &parsed->crop);
    case OPTION_FILTER: return parse_filter(value, &parsed->filter);
    case OPTION_FIT: return parse_dimensions(value, &parsed->fit);
    case OPTION_MAX_PIXELS: return parse_count(value, UINT64_MAX, &parsed->context.max_pixels);
    case OPTION_MAX_SCANS: return parse_small_count(value, UINT32_MAX, &parsed->context.max_scans);
    case OPTION_MEMORY: return parse_size(value, &parsed->context.memory_cap);
    case OPTION_MIRROR: return parse_mirror(value, &parsed->mirror);
    case OPTION_QUALITY: return parse_small_count(value, 100, &parsed->encoding.quality);
    case OPTION_RAW_SIZE: return parse_dimensions(value, &parsed->raw_size);
    case OPTION_RESIZE: return parse_dimensions(value, &parsed->resize);
    case OPTION_RESTART: return parse_restart(value, &parsed->encoding.restart_interval);
    case OPTION_ROTATE: return parse_real(value, -DBL_MAX, DBL_MAX, &parsed->degrees);
    case OPTION_ROUTE: return parse_route(value, &parsed->decode.route);
    case OPTION_SCALE: return parse_scale(value, &parsed->scale);
    case OPTION_SECONDS: return parse_real(value, 0, MAX_SECONDS, &parsed->seconds);
    case OPTION_SUBSAMPLING: return parse_subsampling(value, &parsed->encoding.subsampling);
    case OPTION_THREADS: return parse_small_count(value, MAX_THREADS, &parsed->context.threads);
    case OPTION_THRESHOLD: return parse_threshold(value, &parsed->threshold);
    case OPTION_FORMAT: parsed->format = output_format_named(value); return parsed->format != NULL;
    case OPTION_DEVICE: parsed->context.device = value; break;
    case OPTION_OUTPUT: parsed->output = value; break;
    case OPTION_REPORT: parsed->report = value; break;
    }
    return *value != '\0';
}

static void apply_switch(int code, options *parsed) {
    switch (code) {
    case OPTION_EIGHT_BIT: parsed->eight_bit = true; break;
    case OPTION_ENLARGE: parsed->enlarge = true; break;
    case OPTION_FRAMES: parsed->frames = true; break;
    case OPTION_LOSSLESS: parsed->encoding.lossless = true; break;
    case OPTION_SKIP_EXISTING: parsed->skip_existing = true; break;
    case OPTION_STRIP_LOCATION: parsed->encoding.strip |= JP_METADATA_LOCATION; break;
    case OPTION_HELP: parsed->help = true; break;
    case OPTION_JSON: parsed->json = true; break;
    case OPTION_NO_ANTIALIAS: parsed->no_antialias = true; break;
    case OPTION_NO_ORIENT: parsed->decode.ignore_orientation = true; break;
    case OPTION_OPTIMIZE: parsed->encoding.optimize = true; break;
    case OPTION_OVERWRITE: parsed->overwrite = true; break;
    case OPTION_PROGRESSIVE: parsed->encoding.progressive = true; break;
    case OPTION_QUIET: parsed->quiet = true; break;
    case OPTION_STRICT: parsed->decode.strict = true; break;
    case OPTION_STRIP: parsed->strip = true; break;
    case OPTION_BASELINE: parsed->baseline = true; break;
    case OPTION_TRIM: parsed->trim = true; break;
    case OPTION_VERSION: parsed->version = true; break;
    }
}

static const option_rule *rule_for(int code) {
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].code == code) return &rules[i];
    return NULL;
}

_Static_assert(COUNT_OF(rules) <= 64, "`given` has a bit for each");

static uint64_t bit_of(const option_rule *rule) {
    return (uint64_t)1 << (rule - rules);
}

static bool is_given(const options *parsed, int code) {
    return parsed->given & bit_of(rule_for(code));
}

static bool is_number(const char *text) {
    return text && *text && text[strspn(text, "0123456789")] == '\0';
}

/* As in `-q 80` and `-q80`, which other programs take. Returns the number, or null. */
static const char *quality_after_q(int argc, char **argv) {
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strncmp(argv[i], "-q", 2) != 0) continue;
        if (is_number(argv[i] + 2)) return argv[i] + 2;
        if (!argv[i][2] && is_number(argv[i + 1]) && access(argv[i + 1], F_OK) != 0)
            return argv[i + 1];
    }
    return NULL;
}

/* Explains why getopt_long refused the option that it has just passed. */
static int refuse_option(char **argv) {
    const option_rule *rule = rule_for(optopt);
    if (rule && rule->value) return wrong_call("--%s needs %s", rule->name, rule->value);
    if (rule) return wrong_call("--%s takes no value", rule->name);
    if (optopt) return wrong_call("unknown option -%c; see jetpeg --help", optopt);
    return wrong_call("unknown option %s; see jetpeg --help", argv[optind - 1]);
}

/* getopt_long takes abbreviations, which any new option could make ambiguous. Returns the one that
 * it has just passed, or null. */
static const char *abbreviation(const option_rule *rule, char **argv) {
    const char *typed = argv[optind - (rule->value && optarg == argv[optind - 1] ? 2 : 1)];
    return strcspn(typed + strlen("--"), "=") < strlen(rule->name) ? typed : NULL;
}

static int parse_flags(command_id command, int argc, char **argv, options *parsed) {
    struct option table[COUNT_OF(rules) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        int argument = rules[i].value ? required_argument : no_argument;
        table[i] = (struct option){rules[i].name, argument, NULL, rules[i].code};
    }
    /* The options after a program's name are that program's. */
    const char *letters = command == COMMAND_RUN ? "+:ho:q" : ":ho:q";
    for (int code, row = -1; (code = getopt_long(argc, argv, letters, table, &row)) != -1;
         row = -1) {
        const option_rule *rule = rule_for(code);
        if (!rule) return refuse_option(argv);
        const char *typed = row < 0 ? NULL : abbreviation(rule, argv);
        if (typed) return wrong_call("unknown option %s; did you mean --%s?", typed, rule->name);
        if (!(rule->commands & command))
            return wrong_call("%s does not take --%s", argv[0], rule->name);
        if (rule->value && code != OPTION_SIZE && parsed->given & bit_of(rule))
            complain("warning: --%s is given more than once; the last counts", rule->name);
        parsed->given |= bit_of(rule);
        if (!rule->value)
            apply_switch(code, parsed);
        else if (!apply_value(code, optarg, parsed))
            return wrong_call("--%s needs %s, not '%s'", rule->name, rule->value, optarg);
    }
    return 0;
}

static int check_inputs(command_id command, const char *name, const options *parsed) {
    if (command == COMMAND_DEVICES)
        return parsed->input_count ? wrong_call("%s takes no input", name) : 0;
    if (command == COMMAND_RUN)
        return parsed->input_count ? 0 : wrong_call("%s needs a program to run", name);
    if (parsed->input_count == 0)
        return wrong_call("%s needs a file, a folder or - as input; see jetpeg --help", name);
    size_t standard_inputs = 0;
    for (size_t i = 0; i < parsed->input_count; i++)
        standard_inputs += is_standard_stream(parsed->inputs[i]);
    return standard_inputs > 1 ? wrong_call("standard input can be read only once") : 0;
}

static int check_lossless(const options *parsed) {
    if (fmod(parsed->degrees, 90) != 0)
        return wrong_call("lossless can --rotate only by multiples of 90 degrees");
    return parsed->decode.route <= JP_ROUTE_CPU
               ? 0
               : wrong_call("the --route of lossless is auto, gpu or cpu");
}

static int check_combinations(const options *parsed) {
    static const int exclusive[][2] = {
        {OPTION_RESIZE, OPTION_FIT},           {OPTION_FRAMES, OPTION_RAW_SIZE},
        {OPTION_FRAMES, OPTION_FORMATS},       {OPTION_OVERWRITE, OPTION_SKIP_EXISTING},
        {OPTION_BASELINE, OPTION_PROGRESSIVE}, {OPTION_LOSSLESS, OPTION_QUALITY}};
    for (size_t i = 0; i < COUNT_OF(exclusive); i++)
        if (is_given(parsed, exclusive[i][0]) && is_given(parsed, exclusive[i][1]))
            return wrong_call("give --%s or --%s, not both", rule_for(exclusive[i][0])->name,
                              rule_for(exclusive[i][1])->name);
    if (parsed->command == COMMAND_THUMBNAIL && !parsed->sizes.count)
        return wrong_call("thumbnail needs --size, such as --size 320x240");
    if (is_given(parsed, OPTION_RAW_FORMAT) && !is_given(parsed, OPTION_RAW_SIZE))
        return wrong_call("--raw-format needs --raw-size; --format names the output's format");
    return parsed->command == COMMAND_LOSSLESS ? check_lossless(parsed) : 0;
}

static void fill_in_defaults(options *parsed) {
    if (!parsed->raw_format) parsed->raw_format = raw_rgb_format;
    if (!is_given(parsed, OPTION_OUTPUT_MATRIX))
        parsed->output_yuv.matrix = parsed->input_yuv.matrix;
    if (!is_given(parsed, OPTION_OUTPUT_RANGE)) parsed->output_yuv.range = parsed->input_yuv.range;
    if (parsed->command == COMMAND_LOSSLESS)
        parsed->decode.ignore_orientation = !is_given(parsed, OPTION_UPRIGHT);
    for (size_t i = 0; i < parsed->sizes.count; i++) parsed->sizes.items[i].mode = parsed->mode;
    bool reads_all = parsed->command & (ENCODING | COMMAND_INFO) && !parsed->frames;
    if (!parsed->decode.codecs)
        parsed->decode.codecs = reads_all ? JP_ALL_CODECS : JP_CODEC_BIT(JP_CODEC_JPEG);
}

int options_check_format(const options *call, const output_format *format) {
    const bool jpeg = format->codec == JP_CODEC_JPEG, webp = format->codec == JP_CODEC_WEBP;
    if (call->command == COMMAND_LOSSLESS && !jpeg)
        return wrong_call("lossless writes JPEG files, not %s", format->extensions[0]);
    if (call->command == COMMAND_THUMBNAIL && is_raw(format))
        return wrong_call("thumbnail writes files such as jpg, png or webp, not raw frames");
    const bool yuv = is_yuv(format->layout), any_yuv = yuv || is_yuv(call->raw_format->layout);
    const struct {
        int code;
        bool suits;
        const char *use;
    } uses[] = {{OPTION_QUALITY, jpeg || webp, "JPEG output or WebP"},
                {OPTION_OPTIMIZE, jpeg || webp, "JPEG output or WebP"},
                {OPTION_PROGRESSIVE, jpeg, "JPEG output"},
                {OPTION_RESTART, jpeg, "JPEG output"},
                {OPTION_SUBSAMPLING, jpeg, "JPEG output"},
                {OPTION_LOSSLESS, webp, "WebP output"},
                {OPTION_RANGE, any_yuv, "raw frames of YUV"},
                {OPTION_MATRIX, any_yuv, "raw frames of YUV"},
                {OPTION_OUTPUT_RANGE, yuv, "raw frames of YUV"},
                {OPTION_OUTPUT_MATRIX, yuv, "raw frames of YUV"}};
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        if (!uses[i].suits && is_given(call, uses[i].code))
            return wrong_call("--%s is for %s, not %s", rule_for(uses[i].code)->name, uses[i].use,
                              format->extensions[0]);
    return 0;
}

static uint32_t usable_cores(void) {
    unsigned cores = core_count();
    return cores < MAX_THREADS ? cores : MAX_THREADS;
}

int options_parse(command_id command, int argc, char **argv, options *parsed) {
    *parsed = (options){
        .command = command,
        .command_name = argv[0],
        .context = {.struct_size = sizeof parsed->context,
                    .device = "auto",
                    .max_pixels = DEFAULT_MAX_PIXELS},
        .decode = {.struct_size = sizeof parsed->decode},
        .input_yuv = {.struct_size = sizeof parsed->input_yuv, .range = JP_YUV_LIMITED_RANGE},
        .output_yuv = {.struct_size = sizeof parsed->output_yuv},
        .scale = 1,
        .seconds = 2,
    };
    parsed->context.threads = usable_cores();
    const char *quality = command & ENCODING ? quality_after_q(argc, argv) : NULL;
    if (quality)
        return wrong_call("-q is --quiet, and takes no number; did you mean --quality %s?",
                          quality);
    int status = parse_flags(command, argc, argv, parsed);
    if (status || parsed->help || parsed->version) return status;
    status = check_combinations(parsed);
    if (status) return status;
    fill_in_defaults(parsed);
    parsed->inputs = argv + optind;
    parsed->input_count = (size_t)(argc - optind);
    return check_inputs(command, argv[0], parsed);
}

bool is_standard_stream(const char *path) {
    return path && strcmp(path, "-") == 0;
}
