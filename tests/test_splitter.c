/* Cutting JPEG frames out of a stream. */
#include <stdlib.h>
#include <string.h>

#include "support/kinds.h"
#include "support/random.h"
#include "support/suite.h"

static const char BOUNDARY[] = "\r\n--edge\r\nContent-Type: image/jpeg\r\n\r\n";

/* Every third has a thumbnail. */
static bytes random_frame(void) {
    bytes frame = make_jpeg(random_recipe_of(random_kind(), 24)), thumbnail = make_photo(8, 8);
    bytes_insert(&thumbnail, 0, "Exif\0\0", 6);
    if (random_one_in(3))
        insert_segment(&frame, MARKER_SIZE, MARKER_APP1, thumbnail.data, thumbnail.size);
    free(thumbnail.data);
    return frame;
}

static void feed_in_pieces(jp_splitter *splitter, const void *data, size_t size) {
    for (size_t at = 0, piece; at < size; at += piece) {
        assert_status(jp_splitter_next(splitter, &(jp_frame){0}), JP_PENDING);
        piece = 1 + random_below(random_one_in(20) ? size - at : 1);
        assert_ok(jp_splitter_feed(splitter, (const uint8_t *)data + at, piece));
    }
}

static bool is_frame(const jp_frame *frame, bytes file) {
    return frame->size == file.size && !memcmp(frame->data, file.data, file.size);
}

static void a_frame_comes_with_its_last_byte(device *dev) {
    (void)dev;
    jp_splitter *splitter;
    assert_ok(jp_splitter_create(NULL, &splitter));
    for (uint64_t i = 0, offset = 0; i < 200; i++) {
        bytes file = random_frame();
        jp_frame frame;
        size_t between = i % 2 ? strlen(BOUNDARY) : 0;
        feed_in_pieces(splitter, BOUNDARY, between);
        feed_in_pieces(splitter, file.data, file.size);
        assert_ok(jp_splitter_next(splitter, &frame));
        assert_true(is_frame(&frame, file) && frame.index == i && frame.offset == offset + between);
        offset += between + file.size;
        free(file.data);
    }
    jp_splitter_destroy(splitter);
}

static void a_frame_cut_at_any_byte_costs_only_itself(device *dev) {
    (void)dev;
    for (unsigned round = 0; round < 12; round++) {
        bytes sound[] = {random_frame(), random_frame()}, damaged = random_frame();
        for (size_t size = 1; size < damaged.size; size++) {
            jp_splitter *splitter;
            assert_ok(jp_splitter_create(NULL, &splitter));
            assert_ok(jp_splitter_feed(splitter, damaged.data, size));
            for (size_t i = 0; i < 2; i++)
                assert_ok(jp_splitter_feed(splitter, sound[i].data, sound[i].size));
            assert_ok(jp_splitter_feed(splitter, NULL, 0));
            size_t found = 0;
            jp_frame frame;
            for (jp_status status; (status = jp_splitter_next(splitter, &frame)) != JP_PENDING;) {
                found += status == JP_OK && found < 2 && is_frame(&frame, sound[found]);
            }
            if (found != 2)
                fail_msg("round %u: a cut after %zu bytes costs another frame", round, size);
            jp_splitter_destroy(splitter);
        }
        free(sound[0].data), free(sound[1].data), free(damaged.data);
    }
}

/* Frees the large frame. */
static void assert_dropped_alone(bytes large) {
    bytes small = make_photo(8, 8);
    jp_splitter *splitter;
    jp_frame frame;
    assert_ok(jp_splitter_create(&(jp_splitter_options){sizeof(jp_splitter_options), small.size},
                                 &splitter));
    assert_ok(jp_splitter_feed(splitter, large.data, large.size));
    assert_ok(jp_splitter_feed(splitter, small.data, small.size));
    assert_status(jp_splitter_next(splitter, &frame), JP_ERROR_LIMIT);
    assert_ok(jp_splitter_next(splitter, &frame));
    assert_true(is_frame(&frame, small) && frame.index == 1);
    jp_splitter_destroy(splitter);
    free(small.data), free(large.data);
}

static void a_frame_over_the_limit_is_dropped_alone(device *dev) {
    (void)dev;
    assert_dropped_alone(make_photo(200, 200));
    assert_dropped_alone(make_jpeg((recipe){.width = 200, .height = 200, .progressive = true}));
}

int main(void) {
    static const test tests[] = {
        TEST(a_frame_comes_with_its_last_byte, ON_CPU),
        TEST(a_frame_cut_at_any_byte_costs_only_itself, ON_CPU),
        TEST(a_frame_over_the_limit_is_dropped_alone, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
