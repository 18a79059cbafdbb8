/* Sources that name a file, and probing many sources at once. */
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "support/call.h"
#include "support/folder.h"
#include "support/hooks.h"
#include "support/operands.h"

enum { MEGABYTE = 1 << 20 };

static void add_path(call *work, const specimen *expected, const char *path) {
    call_add(work, expected);
    work->sources[work->count - 1] = (jp_source){.path = path};
}

static void each_path_gives_its_picture_or_its_own_reason(device *dev) {
    const specimen unreadable = {.status = JP_ERROR_ARGUMENT};
    const specimen empty = {.status = JP_ERROR_NOT_JPEG}, too_long = {.status = JP_ERROR_LIMIT};
    specimen *photos = specimens_create(2, 80);
    bytes file = photos[0].file;
    folder place = folder_create();
    const char *good = folder_write(&place, "un \u00e9t\u00e9 \u00e0 Paris.jpg", file, file.size);
    const char *nothing = folder_write(&place, "empty.jpg", file, 0);
    const char *huge = folder_write(&place, "huge.jpg", file, (size_t)3 << 30);
    const char *absent = folder_name(&place, "absent.jpg"), *fifo = folder_name(&place, "pipe");
    assert_int_equal(mkfifo(fifo, 0600), 0);
    for (int variant = 0; variant < 4; variant++) {
        call *work = call_create(dev, variant % 2 ? CALL_LOAD : CALL_DECODE);
        add_path(work, &photos[0], good);
        add_path(work, &unreadable, absent);
        add_path(work, &unreadable, place.path);
        add_path(work, &unreadable, fifo);
        add_path(work, &empty, nothing);
        add_path(work, &too_long, huge);
        call_add(work, &photos[1]);
        add_path(work, &photos[0], good);
        call_prepare(work);
        if (variant / 2)
            assert_ok(call_submit(work, NULL));
        else
            assert_refused(call_run(work), JP_ERROR_ARGUMENT, "No such file");
        assert_call_ends_right(work);
    }
    folder_remove(&place);
    specimens_free(photos, 2);
}

static size_t peak_resident_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (size_t)usage.ru_maxrss << 10;
}

static void a_large_file_that_is_no_jpeg_takes_no_memory(device *shared) {
    enum { FILE_SIZE = 600 * MEGABYTE };
    device dev = device_open(&shared->info, (jp_context_options){0});
    specimen film = specimen_not_jpeg();
    folder place = folder_create();
    const char *path = folder_write(&place, "film.jpg", film.file, FILE_SIZE);
    size_t peak = peak_resident_bytes();
    for (call_kind kind = CALL_DECODE; kind <= CALL_LOAD; kind++) {
        call *work = call_create(&dev, kind);
        add_path(work, &film, path);
        call_prepare(work);
        assert_status(
            jp_probe_sources(dev.context, work->sources, NULL, NULL, work->results, 1, NULL),
            JP_ERROR_NOT_JPEG);
        assert_call_runs_right(work);
    }
    assert_in_range(peak_resident_bytes(), peak, peak + FILE_SIZE / 4);
    assert_in_range(jp_context_stats(dev.context).staging_bytes, 0, FILE_SIZE / 4);
    folder_remove(&place);
    specimen_free(&film);
    device_close(&dev);
}

static void insert_comments(bytes *file, size_t count) {
    static const char text[60000];
    for (size_t i = 0; i < count; i++)
        insert_segment(file, MARKER_SIZE, MARKER_COM, text, sizeof text);
}

/* The files come to 50 times the budget, and their pictures to almost nothing. */
static void many_files_are_read_a_few_at_a_time_under_a_small_budget(device *shared) {
    enum { BUDGET = 4 * MEGABYTE, FILES = 4, CALLS = 4 };
    device dev =
        device_open(&shared->info, (jp_context_options){.memory_budget = BUDGET, .threads = 2});
    specimen *photos = specimens_create(FILES, 60);
    folder place = folder_create();
    for (size_t i = 0; i < FILES; i++) {
        insert_comments(&photos[i].file, 13);
        folder_write(&place, (char[]){(char)('a' + i), 0}, photos[i].file, photos[i].file.size);
    }
    call *calls[CALLS];
    for (size_t i = 0; i < CALLS; i++) {
        calls[i] = call_create(&dev, i % 2 ? CALL_LOAD : CALL_DECODE);
        for (size_t image = 0; image < MAX_CALL_IMAGES; image++)
            add_path(calls[i], &photos[image % FILES], place.entries[image % FILES]);
        call_prepare(calls[i]);
    }
    uint64_t pool_bytes = jp_context_stats(dev.context).pool_bytes;
    for (size_t i = 0; i < CALLS; i++) assert_ok(call_submit(calls[i], NULL));
    for (size_t i = 0; i < CALLS; i++) {
        do {
            jp_stats stats = jp_context_stats(dev.context);
            assert_in_range(stats.staging_bytes, 0, BUDGET);
            assert_in_range(stats.pool_bytes, 0, pool_bytes);
        } while (jp_request_wait(calls[i]->request, 0.001) == JP_PENDING);
    }
    assert_in_range(jp_context_stats(dev.context).peak_workspace_bytes, 1, BUDGET);
    for (size_t i = 0; i < CALLS; i++) assert_call_ends_right(calls[i]);
    folder_remove(&place);
    specimens_free(photos, FILES);
    device_close(&dev);
}

/* Host outputs cannot be written before the stream gets there, so files that were read early would
 * pile up. */
static void files_are_not_read_far_ahead_of_a_stream_with_a_backlog(device *shared) {
    enum { BUDGET = 8 * MEGABYTE, CALLS = 24 };
    device dev = device_open(&shared->info, (jp_context_options){.memory_budget = BUDGET});
    caller app = caller_open(&dev);
    specimen *photo = specimens_create(1, 60);
    insert_comments(&photo->file, 13);
    folder place = folder_create();
    const char *path = folder_write(&place, "photo.jpg", photo->file, photo->file.size);
    call *calls[CALLS];
    for (size_t i = 0; i < CALLS; i++) {
        calls[i] = call_create(&app.device, CALL_DECODE);
        calls[i]->memory = JP_MEMORY_HOST;
        add_path(calls[i], photo, path);
        call_prepare(calls[i]);
    }
    backlog *pending = backlog_start(app.api, app.native, RESCUE_MS);
    for (size_t i = 0; i < CALLS; i++) assert_ok(call_submit(calls[i], NULL));
    jp_status status = jp_request_wait(calls[CALLS - 1]->request, 5 * BRIEF_MS / 1e3);
    uint64_t staging_bytes = jp_context_stats(dev.context).staging_bytes;
    backlog_end(pending);
    for (size_t i = 0; i < CALLS; i++) assert_call_ends_right(calls[i]);
    assert_int_equal(status, JP_PENDING);
    assert_in_range(staging_bytes, 0, BUDGET);
    folder_remove(&place);
    specimens_free(photo, 1);
    caller_close(&app);
    device_close(&dev);
}

/* A failure would promise a load's zeroed slot, which a cancelled request no longer writes. */
static void a_missing_file_whose_round_never_came_is_cancelled(device *shared) {
    enum { FILES = 24 };
    device dev = device_open(&shared->info, (jp_context_options){.memory_budget = 8 * MEGABYTE});
    caller app = caller_open(&dev);
    specimen *photo = specimens_create(1, 60);
    insert_comments(&photo->file, 13);
    folder place = folder_create();
    const char *path = folder_write(&place, "photo.jpg", photo->file, photo->file.size);
    call *work = call_create(&app.device, CALL_DECODE);
    work->memory = JP_MEMORY_HOST, work->may_be_cancelled = true;
    for (size_t i = 1; i <= FILES; i++) add_path(work, photo, i < FILES ? path : "missing.jpg");
    call_prepare(work);
    backlog *pending = backlog_start(app.api, app.native, RESCUE_MS);
    assert_ok(call_submit(work, NULL));
    jp_request_wait(work->request, 5 * BRIEF_MS / 1e3);
    jp_request_cancel(work->request);
    backlog_end(pending);
    assert_call_ends_right(work);
    folder_remove(&place);
    specimens_free(photo, 1);
    caller_close(&app);
    device_close(&dev);
}

/* A call that decodes one file `count` times, from its path, on the cpu route. */
static call *call_of_path(const device *dev, const specimen *photo, const char *path,
                          size_t count) {
    call *work = call_create(dev, CALL_DECODE);
    work->route = JP_ROUTE_CPU, work->allocates = true;
    while (count--) add_path(work, photo, path);
    call_prepare(work);
    return work;
}

static void rounds_shrink_when_the_allocator_refuses_them(device *dev) {
    hooks *hooked = hooks_open(dev, (jp_context_options){0});
    specimen *photo = specimens_create(1, 60);
    folder place = folder_create();
    const char *path = folder_write(&place, "photo.jpg", photo->file, MEGABYTE / 4);
    call *work = call_of_path(&hooked->device, photo, path, MAX_CALL_IMAGES);
    hooked->byte_limits[JP_MEMORY_PINNED] =
        hooked->bytes_out[JP_MEMORY_PINNED] + (size_t)5 * MEGABYTE;
    assert_ok(call_run(work));
    assert_true(hooked->refusals > 0);
    hooked->byte_limits[JP_MEMORY_PINNED] = SIZE_MAX;
    assert_call_ends_right(work);
    folder_remove(&place);
    specimens_free(photo, 1);
    hooks_close(hooked);
}

/* The file lies in a slab that leaves no room under the cap for one that would hold the picture. */
static void a_path_works_under_any_cap_that_its_bytes_work_under(device *shared) {
    device dev =
        device_open(&shared->info, (jp_context_options){.memory_cap = (size_t)7 * MEGABYTE});
    specimen photo = specimen_of(make_photo(1400, 1300), JP_OK);
    folder place = folder_create();
    const char *path = folder_write(&place, "photo.jpg", photo.file, photo.file.size);
    call *work = call_of_path(&dev, &photo, path, 1);
    assert_ok(call_run(work));
    assert_call_ends_right(work);
    folder_remove(&place);
    specimen_free(&photo);
    device_close(&dev);
}

static void later_rounds_do_not_wait_for_work_that_was_queued_after_the_request(device *shared) {
    device dev =
        device_open(&shared->info, (jp_context_options){.memory_budget = (size_t)8 * MEGABYTE});
    caller app = caller_open(&dev);
    specimen *photo = specimens_create(1, 60);
    folder place = folder_create();
    const char *path = folder_write(&place, "photo.jpg", photo->file, MEGABYTE / 2);
    call *work = call_create(&app.device, CALL_DECODE);
    work->route = JP_ROUTE_CPU, work->memory = JP_MEMORY_HOST;
    for (size_t i = 0; i < MAX_CALL_IMAGES; i++) add_path(work, photo, path);
    call_prepare(work);
    assert_ok(call_submit(work, NULL));
    backlog *pending = backlog_start(app.api, app.native, RESCUE_MS);
    assert_ok(jp_request_wait(work->request, -1));
    assert_true(backlog_end(pending));
    assert_call_ends_right(work);
    folder_remove(&place);
    specimens_free(photo, 1);
    caller_close(&app);
    device_close(&dev);
}

static void assert_probed_like_memory(const jp_source *source, const jp_info *info,
                                      const jp_image *shape) {
    jp_info expected_info = {0};
    jp_image expected = {.format = shape->format};
    assert_ok(jp_probe(source->data, source->size, &expected_info));
    assert_ok(jp_decode_shape(source, NULL, &expected));
    assert_int_equal(info->width, expected_info.width);
    assert_int_equal(info->height, expected_info.height);
    assert_int_equal(info->orientation, expected_info.orientation);
    assert_int_equal(info->process, expected_info.process);
    assert_int_equal(info->metadata, expected_info.metadata);
    assert_int_equal(shape->width, expected.width);
    assert_int_equal(shape->height, expected.height);
    assert_int_equal(shape->planes[1].subsample_x, expected.planes[1].subsample_x);
}

static void probing_paths_gives_what_probing_memory_does_however_long_the_header(device *dev) {
    const size_t comments[] = {0, 1, 2, 40};
    enum { FILES = COUNT(comments) };
    folder place = folder_create();
    jp_source sources[2 * FILES];
    jp_image shapes[2 * FILES];
    jp_info infos[2 * FILES];
    jp_result results[2 * FILES];
    for (uint32_t i = 0; i < FILES; i++) {
        bytes file = make_jpeg((recipe){
            .width = 400 + i, .height = 300, .sampling = SAMPLING_420, .progressive = i % 2});
        insert_exif_orientation(&file, 4 + i, true);
        insert_comments(&file, comments[i]);
        const char *path = folder_write(&place, (char[]){(char)('a' + i), 0}, file, file.size);
        sources[i] = (jp_source){.data = file.data, .size = file.size, .scale = 1U << i};
        sources[FILES + i] = (jp_source){.path = path, .scale = 1U << i};
        shapes[i] = shapes[FILES + i] = (jp_image){.format = i ? JP_FORMAT_RGB : JP_FORMAT_YUV};
    }
    assert_ok(jp_probe_sources(dev->context, sources, infos, shapes, results, 2 * FILES, NULL));
    for (size_t i = 0; i < 2 * FILES; i++) {
        assert_int_equal(results[i].status, JP_OK);
        assert_probed_like_memory(&sources[i % FILES], &infos[i], &shapes[i]);
    }
    for (size_t i = 0; i < FILES; i++) free((void *)sources[i].data);
    folder_remove(&place);
}

static void probing_gives_each_bad_source_its_own_reason(device *shared) {
    device dev = device_open(&shared->info, (jp_context_options){.max_pixels = 1200});
    bytes fits = make_photo(40, 30), large = make_photo(41, 30), cut = make_photo(40, 30);
    insert_comments(&cut, 3);
    bytes_truncate(&cut, 150000);
    folder place = folder_create();
    const jp_source sources[] = {{.path = folder_write(&place, "fits", fits, fits.size)},
                                 {.path = folder_write(&place, "large", large, large.size)},
                                 {.path = folder_write(&place, "cut", cut, cut.size)},
                                 {.path = folder_write(&place, "empty", fits, 0)},
                                 {.path = folder_name(&place, "absent")},
                                 {.path = place.path}};
    const jp_status expected[] = {JP_OK,
                                  JP_ERROR_LIMIT,
                                  jp_probe(cut.data, cut.size, &(jp_info){0}),
                                  JP_ERROR_NOT_JPEG,
                                  JP_ERROR_ARGUMENT,
                                  JP_ERROR_ARGUMENT};
    jp_image shapes[COUNT(sources)] = {0};
    jp_result results[COUNT(sources)];
    assert_status(
        jp_probe_sources(dev.context, sources, NULL, shapes, results, COUNT(sources), NULL),
        JP_ERROR_LIMIT);
    for (size_t i = 0; i < COUNT(sources); i++) {
        assert_int_equal(results[i].status, expected[i]);
        assert_int_equal(results[i].message[0] != '\0', i > 0);
    }
    assert_int_equal(shapes[0].width, 40);

    /* The limit is on decoding, so a large file's header can still be had. */
    jp_info info;
    assert_ok(jp_probe_sources(dev.context, &sources[1], &info, NULL, results, 1, NULL));
    assert_int_equal(info.width, 41);
    folder_remove(&place);
    free(fits.data);
    free(large.data);
    free(cut.data);
    device_close(&dev);
}

int main(void) {
    static const test tests[] = {
        TEST(each_path_gives_its_picture_or_its_own_reason, ON_EVERY_DEVICE),
        TEST(a_large_file_that_is_no_jpeg_takes_no_memory, ON_EVERY_DEVICE),
        TEST(many_files_are_read_a_few_at_a_time_under_a_small_budget, ON_EVERY_DEVICE),
        TEST(files_are_not_read_far_ahead_of_a_stream_with_a_backlog, ON_KERNEL_DEVICES),
        TEST(a_missing_file_whose_round_never_came_is_cancelled, ON_KERNEL_DEVICES),
        TEST(rounds_shrink_when_the_allocator_refuses_them, ON_KERNEL_DEVICES),
        TEST(a_path_works_under_any_cap_that_its_bytes_work_under, ON_KERNEL_DEVICES),
        TEST(later_rounds_do_not_wait_for_work_that_was_queued_after_the_request,
             ON_KERNEL_DEVICES),
        TEST(probing_paths_gives_what_probing_memory_does_however_long_the_header, ON_CPU),
        TEST(probing_gives_each_bad_source_its_own_reason, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
