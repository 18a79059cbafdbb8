/* jp_load_views: bad input, layouts, and equal results on every device.
 * tests/python/test_augmentations.py compares the steps with Pillow's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/guarded.h"
#include "support/random.h"
#include "support/recipe.h"
#include "support/suite.h"

enum { MOST_SOURCES = 12, MOST_VIEWS = 4 * MOST_SOURCES, MOST_STEPS = 9, GUARD = 16 };

/* A side that Oclgrind can bear, with one step for each view. */
enum { TINY = 7 };

/* Views that lie in one image's memory, with guard bytes between them. */
struct job {
    bytes files[MOST_SOURCES];
    jp_result results[MOST_SOURCES];
    size_t count, view_count, size;
    jp_view views[MOST_VIEWS];
    jp_step steps[MOST_VIEWS][MOST_STEPS];
    jp_status status;
};

static size_t bytes_of(const jp_view *view) {
    static const size_t SAMPLE_BYTES[] = {1, 2, 4, 2, 2};
    return (size_t)view->to.width * view->to.height * (view->to.format == JP_FORMAT_GRAY ? 1 : 3) *
           SAMPLE_BYTES[view->to.sample] * (view->patches.repeats ? view->patches.repeats : 1);
}

static void add_source(struct job *job, bytes file) {
    job->files[job->count++] = file;
}

/* Of the latest source. */
static jp_view *add_view(struct job *job, const jp_step *steps, size_t count, jp_tensor to,
                         jp_patches patches) {
    jp_view *view = &job->views[job->view_count];
    if (count) memcpy(job->steps[job->view_count], steps, count * sizeof *steps);
    to.offset = job->size + GUARD;
    *view = (jp_view){job->count - 1, job->steps[job->view_count++], count, to, .patches = patches};
    job->size = (to.offset + bytes_of(view) + 3) / 4 * 4;
    return view;
}

/* Gives all of the memory, for pixels_free. */
static jp_image run(const device *dev, struct job *job) {
    jp_image memory = {.width = (uint32_t)job->size + GUARD, .height = 1, .format = JP_FORMAT_GRAY};
    jp_image guards = pixels_like(&memory);
    memset(guards.planes[0].data, GUARD_BYTE, memory.width);
    assert_ok(jp_image_alloc(dev->stream, &memory));
    assert_ok(jp_image_copy(dev->stream, &guards, &memory));
    pixels_free(&guards);
    jp_source sources[MOST_SOURCES];
    jp_view views[MOST_VIEWS];
    for (size_t i = 0; i < job->count; i++) {
        sources[i] = (jp_source){.data = job->files[i].data, .size = job->files[i].size};
    }
    for (size_t i = 0; i < job->view_count; i++) {
        views[i] = job->views[i];
        views[i].to.data = memory.planes[0].data, views[i].to.offset += memory.planes[0].offset;
    }
    job->status = jp_load_views(dev->stream, sources, job->results, job->count, views,
                                job->view_count, &(jp_load_options){.route = dev->route});
    jp_image pixels = pixels_download(dev->stream, &memory);
    jp_image_free(&memory);
    for (size_t i = 0; i < job->view_count; i++) {
        size_t offset = job->views[i].to.offset;
        assert_int_equal(pixels_get(&pixels, 0, offset - 1, 0), GUARD_BYTE);
        assert_int_equal(pixels_get(&pixels, 0, offset + bytes_of(&views[i]), 0), GUARD_BYTE);
    }
    return pixels;
}

static void release(struct job *job) {
    for (size_t i = 0; i < job->count; i++) free(job->files[i].data);
    free(job);
}

/* ---- Random steps ---- */

static double between(double lowest, double highest) {
    return lowest + (highest - lowest) * random_below(1001) / 1000;
}

/* Changes the size to the one after the step. */
static jp_step random_step(jp_step_kind kind, jp_tensor *size, uint32_t largest) {
    static const jp_border BORDERS[] = {JP_BORDER_CONSTANT, JP_BORDER_REPLICATE, JP_BORDER_REFLECT,
                                        JP_BORDER_REFLECT_101};
    jp_step step = {kind, .fill = {(uint8_t)random_below(2), 7, 200}, .values = {between(0.1, 2)}};
    if (kind == JP_STEP_CROP || kind == JP_STEP_RESIZE || kind == JP_STEP_AFFINE) {
        step.x = (int32_t)random_below(size->width + 8) - 6;
        step.y = (int32_t)random_below(size->height + 8) - 6;
        size->width = step.width = 1 + random_below(largest);
        size->height = step.height = 1 + random_below(largest);
        step.border = BORDERS[random_below(COUNT(BORDERS))];
        step.filter = JP_FILTER_NEAREST + 2 * random_below(3);
        for (size_t i = 0; i < 6; i++) step.values[i] = (i % 4 == 0) + between(-0.4, 0.4);
    } else if (kind == JP_STEP_GAUSSIAN_BLUR) {
        step.width = 1 + 2 * random_below(size->width < 6 ? size->width : 6);
        step.height = 1 + 2 * random_below(size->height < 6 ? size->height : 6);
    } else {
        step.x =
            (int32_t)random_below(kind == JP_STEP_POSTERIZE || kind >= JP_STEP_ERASE ? 9 : 256);
        step.y = (int32_t)random_below(9);
        step.width = 1 + random_below(largest), step.height = 1 + random_below(largest);
    }
    return step;
}

static void add_random_view(struct job *job, jp_tensor to, jp_step_kind first, uint32_t largest) {
    static const jp_format FORMATS[] = {JP_FORMAT_RGB, JP_FORMAT_BGR, JP_FORMAT_RGB_PLANAR,
                                        JP_FORMAT_BGR_PLANAR, JP_FORMAT_GRAY};
    static const jp_sample SAMPLES[] = {JP_SAMPLE_U8, JP_SAMPLE_F16, JP_SAMPLE_BF16, JP_SAMPLE_F32};
    to.format = FORMATS[random_below(COUNT(FORMATS))], to.sample = SAMPLES[random_below(4)];
    jp_step steps[MOST_STEPS] = {random_step(first, &to, largest)};
    size_t count = 1;
    for (size_t left = random_below(largest > TINY ? MOST_STEPS - 2 : 1); left; left--) {
        jp_step_kind kinds = random_below(2) ? JP_STEP_AFFINE : JP_STEP_ERASE;
        steps[count++] = random_step(random_below(kinds), &to, largest);
    }
    for (jp_step_kind kind = JP_STEP_ERASE; kind <= JP_STEP_NOISE; kind++) {
        if (to.sample && !random_below(3)) steps[count++] = random_step(kind, &to, largest);
    }
    add_view(job, steps, count, to, (jp_patches){0});
}

static void compare_with_the_cpu(device *dev, size_t sources, uint32_t largest) {
    device cpu = device_open(&(jp_device_info){.id = "cpu"}, (jp_context_options){.threads = 1});
    struct job *job = allocate(sizeof *job);
    for (size_t i = 0; i < sources; i++) {
        jp_tensor size = {.width = 1 + random_below(largest), .height = 1 + random_below(largest)};
        add_source(job, make_photo(size.width, size.height));
        for (unsigned view = 0; view < MOST_VIEWS / MOST_SOURCES; view++) {
            add_random_view(job, size, (job->view_count + 1) % JP_STEP_ERASE, largest);
        }
    }
    jp_image expected = run(&cpu, job), actual = run(dev, job);
    assert_ok(job->status);
    for (size_t i = 0; i < sources; i++) assert_int_equal(job->results[i].route, dev->route);
    assert_same_pixels(&actual, &expected, "the views");
    pixels_free(&actual);
    pixels_free(&expected);
    release(job);
    device_close(&cpu);
}

static void random_views_are_the_same_everywhere(device *dev) {
    for (unsigned round = 0; round < 12; round++) {
        compare_with_the_cpu(dev, MOST_SOURCES, round % 3 ? 40 : 330);
    }
}

static void tiny_views_are_the_same_everywhere(device *dev) {
    compare_with_the_cpu(dev, 4, TINY);
}

static void many_views_keep_the_memory_cap(device *shared) {
    enum { CAP = 4 << 20 };
    device dev = device_open(&shared->info, (jp_context_options){.memory_cap = CAP});
    compare_with_the_cpu(&dev, MOST_SOURCES, 200);
    assert_in_range(jp_context_stats(dev.context).peak_workspace_bytes, 1, CAP);
    assert_in_range(jp_context_stats(dev.context).parts, 2, MOST_SOURCES);
    device_close(&dev);
}

/* ---- Layouts ---- */

static void patches_hold_the_pictures_pixels(device *dev) {
    enum { WIDTH = 24, HEIGHT = 12, WIDE = 4, HIGH = 3, MERGE = 2, REPEATS = 2 };
    struct job *job = allocate(sizeof *job);
    jp_tensor to = {.width = WIDTH, .height = HEIGHT};
    add_source(job, make_photo(WIDTH, HEIGHT));
    size_t whole = add_view(job, NULL, 0, to, (jp_patches){0})->to.offset;
    size_t tiles = add_view(job, NULL, 0, to, (jp_patches){WIDE, HIGH, 0, 0})->to.offset;
    to.format = JP_FORMAT_BGR_PLANAR;
    size_t merged = add_view(job, NULL, 0, to, (jp_patches){WIDE, HIGH, MERGE, REPEATS})->to.offset;
    jp_image memory = run(dev, job);
    const uint8_t *levels = pixels_row(&memory, 0, 0);
    const uint8_t(*picture)[WIDTH][3] = (const void *)(levels + whole);
    const uint8_t(*tile)[WIDTH / WIDE][HIGH][WIDE][3] = (const void *)(levels + tiles);
    const uint8_t(*square)[WIDTH / WIDE / MERGE][MERGE][MERGE][3][REPEATS][HIGH][WIDE] =
        (const void *)(levels + merged);
    for (size_t i = 0; i < (size_t)3 * WIDTH * HEIGHT * REPEATS; i++) {
        size_t c = i % 3, x = i / 3 % WIDTH, y = i / 3 / WIDTH % HEIGHT,
               repeat = i / 3 / WIDTH / HEIGHT;
        size_t row = y / HIGH, column = x / WIDE;
        assert_int_equal(tile[row][column][y % HIGH][x % WIDE][c], picture[y][x][c]);
        assert_int_equal(square[row / MERGE][column / MERGE][row % MERGE][column % MERGE][2 - c]
                               [repeat][y % HIGH][x % WIDE],
                         picture[y][x][c]);
    }
    pixels_free(&memory);
    release(job);
}

/* ---- Bad input ---- */

static void a_source_that_its_steps_do_not_suit_fails_alone(device *dev) {
    static const struct {
        jp_step steps[3];
        jp_status status;
        const char *words;
    } cases[] = {
        {{{JP_STEP_CROP, .width = 9, .height = 8}}, JP_ERROR_ARGUMENT, "the steps give 9x8"},
        {{{JP_STEP_GAUSSIAN_BLUR, .width = 17, .height = 1, .values = {1}}},
         JP_ERROR_ARGUMENT,
         "too wide"},
        {{{JP_STEP_CROP, .width = 1 << 24, .height = 1 << 24}}, JP_ERROR_LIMIT, "over the limit"},
        {{{JP_STEP_RESIZE, .width = 1 << 24, .height = 1 << 24}, {.kind = JP_STEP_EQUALIZE}},
         JP_ERROR_LIMIT,
         "over the limit"},
        {{{JP_STEP_AFFINE, .width = 8, .height = 8, .values = {1, 1e30}}},
         JP_ERROR_ARGUMENT,
         "beyond"},
        {{{JP_STEP_AFFINE, JP_FILTER_BOX, .width = 8, .height = 8}}, JP_ERROR_ARGUMENT, "bicubic"},
        {{{.kind = JP_STEP_EQUALIZE}}, JP_OK, ""},
    };
    struct job *job = allocate(sizeof *job);
    jp_tensor to = {.width = 8, .height = 8, .sample = JP_SAMPLE_F32};
    for (size_t i = 0; i < COUNT(cases); i++) {
        add_source(job, make_photo(8, 8));
        add_view(job, NULL, 0, to, (jp_patches){4, 4, 1, 2});
        add_view(job, cases[i].steps, cases[i].steps[1].kind ? 2 : 1, to, (jp_patches){0});
    }
    jp_image memory = run(dev, job);
    for (size_t i = 0; i < job->view_count; i++) {
        const jp_result *result = &job->results[i / 2];
        assert_status(result->status, cases[i / 2].status);
        assert_non_null(strstr(result->message, cases[i / 2].words));
        unsigned bits = 0;
        for (size_t at = 0; at < bytes_of(&job->views[i]); at++) {
            bits |= pixels_get(&memory, 0, job->views[i].to.offset + at, 0);
        }
        assert_int_equal(bits != 0, result->status == JP_OK);
    }
    pixels_free(&memory);
    release(job);
}

static void assert_refused(const device *dev, struct job *job, const char *words) {
    jp_image memory = run(dev, job);
    assert_status(job->status, JP_ERROR_ARGUMENT);
    const char *message = job->results[0].message;
    if (!strstr(message, words)) fail_msg("'%s' lacks '%s'", message, words);
    assert_int_equal(pixels_get(&memory, 0, GUARD, 0), GUARD_BYTE);
    pixels_free(&memory);
}

static void bad_views_are_refused_with_their_cause(device *dev) {
    static const struct {
        jp_step step;
        const char *words;
    } cases[] = {
        {{.kind = 99}, "view 1: step 0: 99 is not a kind"},
        {{JP_STEP_CROP, .width = 8}, "height is 0"},
        {{JP_STEP_CROP, .border = JP_BORDER_BLEND}, "not a border"},
        {{JP_STEP_RESIZE, .filter = 99}, "not a filter"},
        {{JP_STEP_BRIGHTNESS, .values = {NAN}}, "not finite"},
        {{JP_STEP_CONTRAST, .values = {1e9}}, "factor"},
        {{JP_STEP_POSTERIZE, .x = 9}, "bits is 9"},
        {{JP_STEP_GAUSSIAN_BLUR, .width = 4, .height = 3, .values = {1}}, "odd"},
        {{JP_STEP_BOX_BLURS, .values = {101}}, "radius"},
        {{JP_STEP_NOISE, .width = 1, .height = 1}, "cannot take noise"},
        {{JP_STEP_ERASE, .width = 1, .height = 1}, "only erasing can follow"},
        {{JP_STEP_EQUALIZE, .reserved = {1}}, "reserved"},
    };
    struct job *job = allocate(sizeof *job);
    jp_tensor to = {.width = 8, .height = 8};
    add_source(job, make_photo(8, 8));
    add_view(job, NULL, 0, to, (jp_patches){0});
    jp_view *view = add_view(job, NULL, 0, to, (jp_patches){0}), good = *view;
    job->steps[1][1].kind = JP_STEP_EQUALIZE, view->step_count = 2;
    for (size_t i = 0; i < COUNT(cases); i++) {
        job->steps[1][0] = cases[i].step;
        assert_refused(dev, job, cases[i].words);
    }
    *view = good, view->step_count = 1025;
    assert_refused(dev, job, "1025 steps");
    *view = good, view->patches = (jp_patches){4, 4, 3, 0};
    assert_refused(dev, job, "do not make up 8x8");
    *view = good, view->levels = &to.width;
    assert_refused(dev, job, "table of levels");
    *view = good, view->source = 1;
    assert_refused(dev, job, "need their order");
    *view = good;
    add_source(job, make_photo(8, 8));
    assert_refused(dev, job, "each source needs a view");
    assert_ok(jp_load_views(dev->stream, NULL, NULL, 0, NULL, 0, NULL));
    release(job);
}

int main(void) {
    static const test tests[] = {
        TEST(random_views_are_the_same_everywhere, ON_EVERY_DEVICE),
        TEST(tiny_views_are_the_same_everywhere, ON_KERNEL_DEVICES),
        TEST(many_views_keep_the_memory_cap, ON_EVERY_DEVICE),
        TEST(patches_hold_the_pictures_pixels, ON_EVERY_DEVICE),
        TEST(a_source_that_its_steps_do_not_suit_fails_alone, ON_EVERY_DEVICE),
        TEST(bad_views_are_refused_with_their_cause, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
