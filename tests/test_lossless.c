/* Lossless jobs, beside the jpegtran of the libjpeg-turbo that the tests are built with. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "support/encoded.h"
#include "support/folder.h"
#include "support/kinds.h"
#include "support/random.h"

static const char *const TURN_FLAGS[] = {
    "",           "",           "-flip horizontal", "-rotate 180", "-flip vertical",
    "-transpose", "-rotate 90", "-transverse",      "-rotate 270"};

/* Empty if it fails. */
static bytes jpegtran(bytes source, const char *flags) {
    folder place = folder_create();
    char command[512], piece[4096];
    snprintf(command, sizeof command, "'%s' -copy all %s %s 2>/dev/null", JPEGTRAN, flags,
             folder_write(&place, "in.jpg", source, source.size));
    FILE *output = popen(command, "r"); // NOLINT(cert-env33-c)
    bytes made = {allocate(1), 0};
    assert_non_null(output);
    for (size_t count; (count = fread(piece, 1, sizeof piece, output));) {
        bytes_insert(&made, made.size, piece, count);
    }
    int status = pclose(output);
    folder_remove(&place);
    assert_in_range(WEXITSTATUS(status), 0, 2);
    if (WEXITSTATUS(status) == 1) bytes_truncate(&made, 0);
    return made;
}

static jp_source source_of(bytes file) {
    return (jp_source){.data = file.data, .size = file.size};
}

static bytes take_file(jp_file *file) {
    bytes made = bytes_copy(file->data, file->size);
    jp_file_free(file);
    return made;
}

static bytes rewrite(device *dev, jp_source source, jp_lossless_options options, jp_route route) {
    jp_file file = {.memory = JP_MEMORY_HOST};
    jp_result result;
    assert_ok(jp_lossless(dev->stream, &source, &file, &result, 1, &options));
    assert_int_equal(result.status, JP_OK);
    if (result.route != route) fail_msg("the other route: %s", result.message);
    return take_file(&file);
}

static void assert_refused(device *dev, jp_source source, jp_lossless_options options,
                           jp_status status, const char *words) {
    jp_file file = {.memory = JP_MEMORY_HOST};
    jp_result result;
    assert_status(jp_lossless(dev->stream, &source, &file, &result, 1, &options), status);
    if (!strstr(result.message, words)) fail_msg("'%s' lacks '%s'", result.message, words);
    assert_null(file.data);
}

/* ---- Random jobs ---- */

typedef struct trial {
    bytes file, expected;
    jp_route route;
    char flags[200];
} trial;

static uint32_t mcu_side(const uint8_t *factors, unsigned components) {
    uint32_t most = 1;
    for (unsigned i = 0; components > 1 && i < components; i++) {
        if (factors[i] > most) most = factors[i];
    }
    return 8 * most;
}

/* Picks a crop's part of one side, and gives jpegtran's offset for it, which counts from the edge
 * that comes first once it has been trimmed and turned. */
static uint32_t crop_side(uint32_t side, uint32_t mcu, bool is_flipped, uint32_t *begin,
                          uint32_t *size) {
    uint32_t usable = is_flipped ? side / mcu * mcu : side;
    *begin = (uint32_t)random_below(usable), *size = random_between(1, usable - *begin);
    return is_flipped ? usable - *begin - *size : *begin;
}

static jp_rect add_crop(char *flags, const jp_info *info, jp_orientation turn) {
    bool flips_x = turn == 2 || turn == 3 || turn == 7 || turn == 8;
    bool flips_y = turn == 3 || turn == 4 || turn == 6 || turn == 7;
    jp_rect crop;
    uint32_t x = crop_side(info->width, mcu_side(info->sampling_x, info->components), flips_x,
                           &crop.x, &crop.width);
    uint32_t y = crop_side(info->height, mcu_side(info->sampling_y, info->components), flips_y,
                           &crop.y, &crop.height);
    jp_rect theirs = turn >= JP_ORIENT_TRANSPOSE ? (jp_rect){y, x, crop.height, crop.width}
                                                 : (jp_rect){x, y, crop.width, crop.height};
    sprintf(strchr(flags, 0), " -crop %ux%u+%u+%u", theirs.width, theirs.height, theirs.x,
            theirs.y);
    return crop;
}

static bool suits_kernels(const jp_info *info, bytes made) {
    return info->precision == 8 && !info->arithmetic &&
           (info->color_space == JP_COLOR_GRAY || info->color_space == JP_COLOR_YCBCR) &&
           made.data[marker_offset(made, MARKER_DQT, 0) + SEGMENT_HEADER_SIZE] < 16 &&
           made.data[marker_offset(made, MARKER_DQT, marker_count(made, MARKER_DQT) - 1) +
                     SEGMENT_HEADER_SIZE] < 16;
}

static recipe random_source(uint32_t max_side, bool any_kind) {
    enum { LARGEST_MCU = 32 };
    recipe plan;
    do {
        file_kind kind = any_kind ? random_kind() : (file_kind)random_one_in(3);
        plan = random_recipe_of(kind, max_side);
    } while (plan.predictor || (!any_kind && plan.color > JP_COLOR_YCBCR));
    plan.width += LARGEST_MCU, plan.height += LARGEST_MCU;
    return plan;
}

static jp_source make_trial(const device *dev, trial *item, recipe plan,
                            const jp_lossless_options *options) {
    jp_info info;
    item->file = make_jpeg(plan);
    jp_source source = source_of(item->file);
    assert_ok(jp_probe(source.data, source.size, &info));
    bool progressive = options->progressive || (plan.progressive && !options->baseline);
    sprintf(item->flags, "-trim %s %s %s", TURN_FLAGS[options->turn],
            options->optimize ? "-optimize" : "", progressive ? "-progressive" : "");
    if (random_one_in(2)) source.crop = add_crop(item->flags, &info, options->turn);
    item->expected = jpegtran(item->file, item->flags);
    item->route =
        item->expected.size && suits_kernels(&info, item->expected) ? dev->route : JP_ROUTE_CPU;
    return source;
}

/* Returns how many took the device's own route. */
static size_t check_batch(device *dev, size_t count, uint32_t max_side, bool any_kind,
                          jp_lossless_options options) {
    enum { MOST = 12 };
    trial trials[MOST];
    jp_source sources[MOST];
    jp_file files[MOST];
    jp_result results[MOST];
    size_t usual = 0;
    for (size_t i = 0; i < count; i++) {
        sources[i] = make_trial(dev, &trials[i], random_source(max_side, any_kind), &options);
        files[i] = (jp_file){.memory = random_one_in(2) ? JP_MEMORY_HOST : JP_MEMORY_PINNED};
    }
    options.trim = true;
    jp_lossless(dev->stream, sources, files, results, count, &options);
    for (size_t i = 0; i < count; i++) {
        /* Neither can write an MCU of more than ten blocks. */
        if (trials[i].expected.size) {
            if (results[i].status) fail_msg("%s: %s", trials[i].flags, results[i].message);
            if (results[i].route != trials[i].route) fail_msg("route: %s", results[i].message);
            usual += results[i].route == dev->route;
            assert_same_file(take_file(&files[i]), trials[i].expected, trials[i].flags);
        } else {
            assert_true(results[i].status < 0);
            free(trials[i].expected.data);
        }
        free(trials[i].file.data);
    }
    return usual;
}

static jp_lossless_options random_options(jp_orientation turn) {
    size_t scans = random_below(3);
    return (jp_lossless_options){.turn = turn,
                                 .optimize = random_one_in(2),
                                 .progressive = scans == 1,
                                 .baseline = scans == 2};
}

static void random_jobs_give_jpegtrans_bytes(device *dev) {
    size_t usual = 0;
    for (unsigned i = 0; i < 27; i++) {
        usual += check_batch(dev, 10, i < 24 ? 90 : 700, false, random_options(i % 9));
    }
    assert_in_range(usual, 150, 270);
}

static void files_of_every_kind_give_jpegtrans_bytes(device *dev) {
    for (unsigned i = 0; i < 18; i++) check_batch(dev, 8, 70, true, random_options(i % 9));
}

/* Small enough for Oclgrind, and with blocks that only fill MCUs. */
static void tiny_jobs_give_jpegtrans_bytes(device *dev) {
    bytes file = make_photo(40, 36);
    jp_lossless_options options = {.turn = JP_ORIENT_TRANSPOSE, .optimize = true};
    assert_same_file(rewrite(dev, source_of(file), options, dev->route),
                     jpegtran(file, "-transpose -optimize"), "the transpose");
    free(file.data);
}

/* ---- Orientation and edges ---- */

static void each_orientation_is_made_upright_and_then_turned(device *dev) {
    bytes plain = make_photo(48, 32);
    for (unsigned orientation = 1; orientation <= 8; orientation++) {
        bytes file = bytes_copy(plain.data, plain.size);
        insert_exif_orientation(&file, orientation, orientation % 2);
        bytes upright = jpegtran(plain, TURN_FLAGS[orientation]);
        for (unsigned turn = 1; turn <= 8; turn++) {
            jp_lossless_options options = {.upright = true, .turn = turn};
            bytes made = rewrite(dev, source_of(file), options, dev->route);
            bytes expected = jpegtran(upright, TURN_FLAGS[turn]);
            jp_info info;
            assert_ok(jp_probe(made.data, made.size, &info));
            assert_int_equal(info.orientation, JP_ORIENT_COPY);
            assert_int_equal(info.metadata, JP_METADATA_EXIF);
            remove_segments(&made, MARKER_APP0), remove_segments(&made, MARKER_APP1);
            remove_segments(&expected, MARKER_APP0);
            assert_same_file(made, expected, TURN_FLAGS[turn]);
        }
        free(file.data), free(upright.data);
    }
    free(plain.data);
}

static void edges_of_partial_blocks_are_refused_by_name(device *dev) {
    bytes file = make_photo(50, 12);
    jp_source source = source_of(file);
    jp_lossless_options options = {.turn = JP_ORIENT_MIRROR_LEFT_RIGHT};
    assert_refused(dev, source, options, JP_ERROR_UNSUPPORTED, "left edge");
    assert_refused(dev, source, options, JP_ERROR_UNSUPPORTED, "50 pixels is no multiple of 16");
    options.turn = JP_ORIENT_COUNTER_CLOCKWISE;
    assert_refused(dev, source, options, JP_ERROR_UNSUPPORTED, "top edge");
    options = (jp_lossless_options){.turn = JP_ORIENT_CLOCKWISE, .trim = true};
    assert_refused(dev, source, options, JP_ERROR_UNSUPPORTED, "leaves nothing");
    source.crop = (jp_rect){8, 0, 24, 12};
    assert_refused(dev, source, (jp_lossless_options){0}, JP_ERROR_UNSUPPORTED, "cuts them at 8");
    /* Mirrored, the same crop starts with whole blocks. */
    options = (jp_lossless_options){.turn = JP_ORIENT_MIRROR_LEFT_RIGHT};
    assert_same_file(rewrite(dev, source, options, dev->route),
                     jpegtran(file, "-flip horizontal -crop 24x12+16+0"), "the mirrored crop");
    source.crop.width = 43;
    assert_refused(dev, source, options, JP_ERROR_ARGUMENT, "outside");
    free(file.data);
}

/* ---- Metadata ---- */

#define INSERT(file, at, marker, text) insert_segment(file, at, marker, text, sizeof(text) - 1)

static void segments_are_copied_from_anywhere_in_the_file(device *dev) {
    for (unsigned i = 0; i < 8; i++) {
        bytes file = make_jpeg((recipe){.width = 32, .height = 16, .progressive = i & 1});
        INSERT(&file, file.size - MARKER_SIZE, MARKER_COM, "after the scans");
        INSERT(&file, marker_offset(file, MARKER_SOS, i & 1), MARKER_APP0 + 7, "a maker's own");
        INSERT(&file, marker_offset(file, MARKER_DQT, 0), MARKER_APP14, "Adobe\0d\0\0\0\0\1");
        if (i & 2) remove_segments(&file, MARKER_APP0);
        if (i & 4) insert_exif_orientation(&file, 6, true);
        jp_lossless_options options = {.optimize = true, .baseline = true};
        assert_same_file(rewrite(dev, source_of(file), options, dev->route),
                         jpegtran(file, "-optimize"), "the copy");
        options.strip = JP_METADATA_ALL & ~JP_METADATA_DENSITY, options.upright = true;
        assert_same_file(
            rewrite(dev, source_of(file), options, dev->route),
            jpegtran(file, i & 4 ? "-copy none -optimize -rotate 90" : "-copy none -optimize"),
            "the stripped file");
        free(file.data);
    }
}

/* ---- Trouble ---- */

/* The standard tables suit such noise far worse than the first guess of the room allows for. */
static void a_file_that_grows_goes_round_again(device *dev) {
    bytes file = make_jpeg((recipe){.width = 512,
                                    .height = 512,
                                    .content = CONTENT_EXTREME_NOISE,
                                    .quality = 100,
                                    .tables = TABLES_OPTIMIZED});
    uint64_t parts = jp_context_stats(dev->context).parts;
    jp_lossless_options options = {.route = JP_ROUTE_GPU};
    assert_same_file(rewrite(dev, source_of(file), options, JP_ROUTE_GPU), jpegtran(file, ""),
                     "the noise");
    assert_int_equal(jp_context_stats(dev->context).parts - parts, 2);
    free(file.data);
}

static void damaged_files_give_jpegtrans_bytes_and_cost_only_themselves(device *dev) {
    bytes sound = make_photo(64, 48);
    size_t warnings = 0;
    for (unsigned i = 0; i < 80; i++) {
        bytes file = make_jpeg((recipe){
            .width = 64, .height = 48, .sampling = SAMPLING_420, .progressive = i % 4 == 3});
        size_t first = scan_data_offset(file, 0), at = first + random_below(file.size - first - 2);
        if (i % 4 == 0) bytes_truncate(&file, at);
        if (i % 4 && file.data[at] != 0xff && file.data[at - 1] != 0xff) {
            file.data[at] = (uint8_t)random_below(0xff);
        }
        jp_source sources[] = {source_of(file), source_of(sound)};
        jp_file files[] = {{.memory = JP_MEMORY_HOST}, {.memory = JP_MEMORY_HOST}};
        jp_result results[2];
        jp_lossless_options options = {
            .turn = JP_ORIENT_CLOCKWISE, .optimize = true, .baseline = true};
        jp_lossless(dev->stream, sources, files, results, 2, &options);
        bytes expected = jpegtran(file, "-rotate 90 -optimize");
        assert_int_equal(results[0].status >= 0, expected.size > 0);
        if (expected.size) assert_same_file(take_file(&files[0]), expected, results[0].message);
        if (!expected.size) free(expected.data);
        assert_int_equal(results[1].route, dev->route);
        assert_same_file(take_file(&files[1]), jpegtran(sound, "-rotate 90 -optimize"), "sound");
        options.strict = true, warnings += results[0].status == JP_WARNING;
        if (results[0].status == JP_WARNING) {
            assert_refused(dev, sources[0], options, JP_ERROR_DAMAGED, "");
        }
        free(file.data);
    }
    assert_in_range(warnings, 20, 79);
    free(sound.data);
}

static void a_coefficient_beyond_ten_bits_is_left_to_libjpeg(device *dev) {
    for (unsigned value = 1023; value <= 1024; value++) {
        bytes file = make_lone_coefficient(SCRIPT_SPECTRAL, 2, value);
        jp_source source = source_of(file);
        jp_lossless_options options = {.optimize = true, .baseline = true};
        if (value == 1023) {
            assert_same_file(rewrite(dev, source, options, JP_ROUTE_GPU),
                             jpegtran(file, "-optimize"), "the largest coefficient");
        } else {
            assert_refused(dev, source, options, JP_ERROR_DAMAGED, "out of range");
        }
        free(file.data);
    }
}

static void wrong_calls_say_why(device *dev) {
    bytes file = make_photo(16, 16), cmyk = make_jpeg((recipe){16, 16, .color = JP_COLOR_CMYK});
    jp_source source = source_of(file);
    assert_refused(dev, source, (jp_lossless_options){.turn = 9}, JP_ERROR_ARGUMENT, "orientation");
    assert_refused(dev, source, (jp_lossless_options){.route = JP_ROUTE_HYBRID}, JP_ERROR_ARGUMENT,
                   "route");
    assert_refused(dev, source, (jp_lossless_options){.progressive = true, .baseline = true},
                   JP_ERROR_ARGUMENT, "both");
    assert_refused(dev, source_of(cmyk), (jp_lossless_options){.route = JP_ROUTE_GPU},
                   JP_ERROR_UNSUPPORTED, "gpu route");
    uint8_t room[100];
    jp_file small = {.data = room, .capacity = sizeof room, .memory = JP_MEMORY_HOST},
            on_device = {0};
    jp_result result;
    assert_status(jp_lossless(dev->stream, &source, &on_device, &result, 1, NULL),
                  JP_ERROR_ARGUMENT);
    assert_status(jp_lossless(dev->stream, &source, &small, &result, 1, NULL), JP_ERROR_LIMIT);
    assert_int_equal(small.size, file.size);
    source.scale = 2;
    assert_refused(dev, source, (jp_lossless_options){0}, JP_ERROR_ARGUMENT, "scale");
    free(file.data), free(cmyk.data);
}

/* The paths take several rounds, and the last file is too large for the device's share. */
static void a_submitted_job_reads_paths_within_the_memory_cap(device *dev) {
    enum { FILES = 12, CAP = 2 << 20 };
    device own =
        device_open(&dev->info, (jp_context_options){.memory_budget = CAP, .memory_cap = CAP});
    bytes usual = make_photo(480, 320), large = make_photo(1280, 720);
    folder place = folder_create();
    jp_source sources[FILES] = {{.path = folder_name(&place, "absent")}};
    const char *path = folder_write(&place, "usual", usual, usual.size);
    for (size_t i = 1; i < FILES; i++) sources[i].path = path;
    sources[FILES - 1] = source_of(large);
    jp_file files[FILES];
    jp_result results[FILES];
    jp_request *request;
    for (size_t i = 0; i < FILES; i++) files[i] = (jp_file){.memory = JP_MEMORY_HOST};
    jp_lossless_options options = {.turn = JP_ORIENT_HALF_TURN};
    assert_ok(
        jp_submit_lossless(own.stream, sources, files, results, FILES, &options, NULL, &request));
    assert_status(jp_request_wait(request, -1), JP_ERROR_ARGUMENT);
    jp_request_free(request);
    for (size_t i = 1; i < FILES; i++) {
        bool is_large = i == FILES - 1;
        assert_int_equal(results[i].route, is_large ? JP_ROUTE_CPU : dev->route);
        assert_same_file(take_file(&files[i]), jpegtran(is_large ? large : usual, "-rotate 180"),
                         "a file of the request");
    }
    assert_in_range(jp_context_stats(own.context).peak_workspace_bytes, 0, CAP);
    free(usual.data), free(large.data), folder_remove(&place), device_close(&own);
}

int main(void) {
    const test tests[] = {
        TEST(random_jobs_give_jpegtrans_bytes, ON_EVERY_DEVICE),
        TEST(files_of_every_kind_give_jpegtrans_bytes, ON_EVERY_DEVICE),
        TEST(tiny_jobs_give_jpegtrans_bytes, ON_KERNEL_DEVICES),
        TEST(each_orientation_is_made_upright_and_then_turned, ON_EVERY_DEVICE),
        TEST(edges_of_partial_blocks_are_refused_by_name, ON_EVERY_DEVICE),
        TEST(segments_are_copied_from_anywhere_in_the_file, ON_EVERY_DEVICE),
        TEST(a_file_that_grows_goes_round_again, ON_KERNEL_DEVICES),
        TEST(damaged_files_give_jpegtrans_bytes_and_cost_only_themselves, ON_EVERY_DEVICE),
        TEST(a_coefficient_beyond_ten_bits_is_left_to_libjpeg, ON_KERNEL_DEVICES),
        TEST(wrong_calls_say_why, ON_EVERY_DEVICE),
        TEST(a_submitted_job_reads_paths_within_the_memory_cap, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
