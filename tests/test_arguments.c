/* A wrong argument is an error with a reason: never a fault, and never a write. */
#include <stdlib.h>

#include "support/batch.h"

enum { WIDTH = 40, HEIGHT = 30 };

typedef void mistake(jp_source *source, jp_image *image);

static void assert_untouched(jp_stream *stream, const guarded *output) {
    jp_image pixels = guarded_read(stream, output, "a refused image");
    jp_extent extent = jp_image_extent(&pixels, 0);
    for (size_t y = 0; y < extent.rows; y++)
        for (size_t x = 0; x < extent.row_bytes; x++)
            assert_int_equal(pixels_get(&pixels, 0, x, y), GUARD_BYTE);
    pixels_free(&pixels);
}

/* The mistake is made in the middle image of three. */
static void assert_refused(device *dev, mistake *make) {
    batch work = batch_on(dev);
    for (int i = 0; i < 3; i++)
        batch_add(&work, make_photo(WIDTH, HEIGHT))->layout.format = JP_FORMAT_RGB_PLANAR;
    batch_prepare(&work);
    make(&work.sources[1], &work.images[1]);
    assert_status(batch_decode(&work), JP_ERROR_ARGUMENT);
    assert_job_status(&work, 1, JP_ERROR_ARGUMENT);
    assert_untouched(dev->stream, &work.jobs[1].output);
    assert_job_exact(&work, 0, dev->route);
    assert_job_exact(&work, 2, dev->route);
    batch_free(&work);
}

/* Defines a test that makes one mistake, written as a statement about `source` or `image`. */
#define REFUSAL(name, statement)                                                                   \
    static void name##_mistake(jp_source *source, jp_image *image) {                               \
        (void)source;                                                                              \
        (void)image;                                                                               \
        statement;                                                                                 \
    }                                                                                              \
    static void name(device *dev) {                                                                \
        assert_refused(dev, name##_mistake);                                                       \
    }

static uint8_t host_memory[1 << 16];

static void point_at_host_memory(jp_image *image) {
    for (unsigned plane = 0; plane < 3; plane++)
        image->planes[plane] =
            (jp_plane){.data = host_memory + (size_t)plane * WIDTH * HEIGHT, .pitch = WIDTH};
}

REFUSAL(a_short_pitch_is_refused, image->planes[2].pitch = WIDTH - 1)
REFUSAL(a_pitch_that_overflows_is_refused, image->planes[0].pitch = SIZE_MAX / 2)
REFUSAL(a_missing_plane_is_refused, image->planes[1].data = NULL)
REFUSAL(a_wrong_width_is_refused, image->width--)
REFUSAL(a_wrong_height_is_refused, image->height++)
REFUSAL(an_unknown_format_is_refused, image->format = (jp_format)99)
REFUSAL(an_unknown_sample_type_is_refused, image->sample = (jp_sample)99)
REFUSAL(an_unknown_kind_of_memory_is_refused, image->memory = (jp_memory)99)
REFUSAL(more_bits_than_a_sample_holds_are_refused, image->bit_depth = 9)
REFUSAL(a_used_reserved_field_of_an_image_is_refused, image->reserved[3] = 1)
REFUSAL(a_used_reserved_field_of_a_source_is_refused, source->reserved[0] = 1)
REFUSAL(a_null_source_with_a_size_is_refused, source->data = NULL)
REFUSAL(a_crop_past_the_right_edge_is_refused, source->crop = ((jp_rect){1, 0, WIDTH, HEIGHT}))
REFUSAL(a_crop_past_the_bottom_is_refused, source->crop = ((jp_rect){0, 1, WIDTH, HEIGHT}))
REFUSAL(a_crop_that_wraps_is_refused, source->crop = ((jp_rect){UINT32_MAX, 0, WIDTH, HEIGHT}))
REFUSAL(a_crop_without_area_is_refused, source->crop = ((jp_rect){0, 0, WIDTH, 0}))
REFUSAL(a_host_pointer_is_refused_as_cuda_memory, point_at_host_memory(image))
REFUSAL(a_plane_past_the_end_of_its_buffer_is_refused, image->planes[2].offset += (size_t)1 << 40)

static void assert_options_refused(device *dev, jp_decode_options options) {
    batch work = batch_on(dev);
    batch_add(&work, make_photo(WIDTH, HEIGHT));
    batch_prepare(&work);
    work.options = options;
    assert_status(batch_decode(&work), JP_ERROR_ARGUMENT);
    assert_untouched(dev->stream, &work.jobs[0].output);
    batch_free(&work);
}

static void wrong_decode_options_are_refused(device *dev) {
    const size_t size = sizeof(jp_decode_options);
    assert_options_refused(dev, (jp_decode_options){.struct_size = 1});
    assert_options_refused(dev, (jp_decode_options){.struct_size = size, .route = (jp_route)99});
    assert_options_refused(dev, (jp_decode_options){.struct_size = size, .reserved = {1}});
}

static void options_from_a_later_release_pass_only_while_their_new_fields_are_zero(device *dev) {
    struct {
        jp_decode_options known;
        uint64_t added;
    } later = {.known.struct_size = sizeof later};
    batch work = batch_on(dev);
    batch_add(&work, make_photo(WIDTH, HEIGHT));
    batch_prepare(&work);
    assert_ok(jp_decode(dev->stream, work.sources, work.images, work.results, 1, &later.known));
    assert_all_exact(&work);
    later.added = 1;
    assert_true(jp_decode(dev->stream, work.sources, work.images, work.results, 1, &later.known) <
                0);
    batch_free(&work);
}

static void null_options_and_an_empty_batch_are_allowed(device *dev) {
    assert_ok(jp_decode(dev->stream, NULL, NULL, NULL, 0, NULL));
    batch work = batch_on(dev);
    job_orient(batch_add(&work, make_photo(WIDTH, HEIGHT)), 6, false);
    batch_prepare(&work);
    assert_ok(jp_decode(dev->stream, work.sources, work.images, work.results, 1, NULL));
    assert_all_exact(&work);
    batch_free(&work);
}

static void null_pointers_are_refused(device *dev) {
    bytes file = make_photo(WIDTH, HEIGHT);
    jp_source source = {.data = file.data, .size = file.size};
    jp_image image = {0};
    jp_result result;
    jp_stream *stream = NULL;
    const jp_status statuses[] = {
        jp_decode(NULL, &source, &image, &result, 1, NULL),
        jp_decode(dev->stream, NULL, &image, &result, 1, NULL),
        jp_decode(dev->stream, &source, NULL, &result, 1, NULL),
        jp_decode(dev->stream, &source, &image, NULL, 1, NULL),
        jp_decode_shape(NULL, NULL, &image),
        jp_decode_shape(&source, NULL, NULL),
        jp_probe(file.data, file.size, NULL),
        jp_context_create(NULL, NULL),
        jp_stream_create(NULL, &stream),
        jp_stream_create(dev->context, NULL),
        jp_stream_wait(NULL),
        jp_image_alloc(dev->stream, NULL),
        jp_image_copy(dev->stream, NULL, &image),
        jp_pinned_alloc(dev->context, 1, NULL),
    };
    for (size_t i = 0; i < COUNT(statuses); i++)
        if (statuses[i] != JP_ERROR_ARGUMENT) fail_msg("call %zu gave %d", i, statuses[i]);
    jp_stream_destroy(NULL);
    jp_context_destroy(NULL);
    free(file.data);
}

int main(void) {
    static const test tests[] = {
        TEST(a_short_pitch_is_refused, ON_EVERY_DEVICE),
        TEST(a_pitch_that_overflows_is_refused, ON_EVERY_DEVICE),
        TEST(a_missing_plane_is_refused, ON_EVERY_DEVICE),
        TEST(a_wrong_width_is_refused, ON_EVERY_DEVICE),
        TEST(a_wrong_height_is_refused, ON_EVERY_DEVICE),
        TEST(an_unknown_format_is_refused, ON_EVERY_DEVICE),
        TEST(an_unknown_sample_type_is_refused, ON_EVERY_DEVICE),
        TEST(an_unknown_kind_of_memory_is_refused, ON_EVERY_DEVICE),
        TEST(more_bits_than_a_sample_holds_are_refused, ON_EVERY_DEVICE),
        TEST(a_used_reserved_field_of_an_image_is_refused, ON_EVERY_DEVICE),
        TEST(a_used_reserved_field_of_a_source_is_refused, ON_EVERY_DEVICE),
        TEST(a_null_source_with_a_size_is_refused, ON_EVERY_DEVICE),
        TEST(a_crop_past_the_right_edge_is_refused, ON_EVERY_DEVICE),
        TEST(a_crop_past_the_bottom_is_refused, ON_EVERY_DEVICE),
        TEST(a_crop_that_wraps_is_refused, ON_EVERY_DEVICE),
        TEST(a_crop_without_area_is_refused, ON_EVERY_DEVICE),
        TEST(a_host_pointer_is_refused_as_cuda_memory, ON_CUDA),
        TEST(a_plane_past_the_end_of_its_buffer_is_refused, ON_OPENCL),
        TEST(wrong_decode_options_are_refused, ON_EVERY_DEVICE),
        TEST(options_from_a_later_release_pass_only_while_their_new_fields_are_zero, ON_CPU),
        TEST(null_options_and_an_empty_batch_are_allowed, ON_EVERY_DEVICE),
        TEST(null_pointers_are_refused, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
