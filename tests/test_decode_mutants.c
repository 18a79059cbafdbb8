/* Files of every kind, cut or altered at random, in batches with sound ones. */
#include <stdlib.h>

#include "support/kinds.h"
#include "support/reference.h"

enum { ROUNDS = 4, FILES = 100, SOUND_EVERY = 5, MAX_SIDE = 50 };

typedef void damage(bytes *file);

static void mutate(bytes *file, size_t start, size_t end) {
    size_t at = start + random_below(end - start);
    size_t length = 1 + random_below(end - at < 12 ? end - at : 12);
    switch (random_below(6)) {
    case 0: file->data[at] = 0xFF; break;
    case 1: file->data[at] = (uint8_t)random_below(5); break;
    case 2: bytes_remove(file, at, length); break;
    case 3: bytes_insert_repeated(file, at, (uint8_t)random_below(256), length); break;
    default: file->data[at] ^= 1 << random_below(8);
    }
}

static unsigned random_scan(bytes file) {
    return (unsigned)random_below(marker_count(file, MARKER_SOS));
}

static void mutate_headers(bytes *file) {
    unsigned scan = random_scan(*file);
    size_t start = random_one_in(2) ? marker_offset(*file, MARKER_SOS, scan) : 0;
    mutate(file, start, scan_data_offset(*file, start ? scan : 0));
}

static void mutate_data(bytes *file) {
    mutate(file, scan_data_offset(*file, 0), file->size);
}

/* Half of the files get their end marker back. */
static void cut(bytes *file) {
    size_t start = scan_data_offset(*file, 0);
    size_t at = start + random_below(file->size - MARKER_SIZE - start);
    bytes_remove(file, at, file->size - at - (random_one_in(2) ? MARKER_SIZE : 0));
}

/* Removes or repeats a scan, with whatever precedes the next one. */
static void move_scan(bytes *file) {
    unsigned scan = random_scan(*file), count = marker_count(*file, MARKER_SOS);
    size_t start = marker_offset(*file, MARKER_SOS, scan);
    size_t end =
        scan + 1 < count ? marker_offset(*file, MARKER_SOS, scan + 1) : file->size - MARKER_SIZE;
    if (random_one_in(2)) {
        bytes_remove(file, start, end - start);
        return;
    }
    bytes copy = bytes_copy(file->data + start, end - start);
    bytes_insert(file, marker_offset(*file, MARKER_SOS, random_scan(*file)), copy.data, copy.size);
    free(copy.data);
}

static recipe recipe_for(jp_route route) {
    for (;;) {
        file_kind kind = random_kind();
        if (kind == KIND_LOSSLESS && (route == JP_ROUTE_GPU || route == JP_ROUTE_HYBRID)) continue;
        if (kind == KIND_ARITHMETIC && route == JP_ROUTE_GPU) continue;
        return random_recipe_of(kind, MAX_SIDE);
    }
}

static void add_mutant(batch *work, damage *apply) {
    for (;;) {
        recipe plan = recipe_for(work->options.route);
        bytes file = make_jpeg(plan);
        apply(&file);
        jp_info info = {0};
        jp_probe(file.data, file.size, &info);
        /* A mutated header can describe a huge picture, or one that only the kernels read. */
        if ((uint64_t)info.width * info.height > 200000 ||
            (info.precision == 12 && !ORACLE_IS_DEEP)) {
            free(file.data);
            continue;
        }
        job *item = batch_add(work, file);
        if (random_one_in(2)) item->layout = random_deep_layout();
        if (info.precision == 8 && info.process != JP_PROCESS_LOSSLESS && random_one_in(4))
            item->scale = 1U << random_between(1, 3);
        return;
    }
}

/* A route that is asked for by name may also refuse what libjpeg-turbo reads. */
static void assert_mutant(const batch *work, size_t index) {
    const jp_result *result = &work->results[index];
    assert_int_not_equal(result->status, JP_ERROR_DEVICE);
    if (work->options.route != JP_ROUTE_AUTO && result->status < 0)
        assert_string_not_equal(result->message, "");
    else
        assert_libjpegs_verdict(work, index);
}

static void assert_round(device *dev, jp_route route, damage *apply) {
    batch work = batch_on_route(dev, route);
    for (int i = 0; i < FILES; i++) {
        if (i % SOUND_EVERY)
            add_mutant(&work, apply);
        else
            batch_add_any_depth(&work, recipe_for(i % 2 ? route : JP_ROUTE_GPU));
    }
    batch_decode(&work);
    for (size_t i = 0; i < FILES; i++) {
        if (i % SOUND_EVERY) {
            assert_mutant(&work, i);
            continue;
        }
        assert_job_exact(&work, i, route == JP_ROUTE_AUTO ? work.results[i].route : route);
        if (i % 2 == 0 && dev->route == JP_ROUTE_GPU)
            assert_int_not_equal(work.results[i].route, JP_ROUTE_CPU);
    }
    batch_free(&work);
}

/* `auto` may keep progressive files from the kernels, so those are also asked for by name. */
static void assert_mutants_cost_only_themselves(device *dev, damage *apply) {
    for (int round = 0; round < ROUNDS; round++) {
        assert_round(dev, JP_ROUTE_AUTO, apply);
        if (dev->route == JP_ROUTE_GPU)
            assert_round(dev, round ? JP_ROUTE_GPU : JP_ROUTE_HYBRID, apply);
    }
}

static void mutated_headers_have_libjpegs_verdict_and_spare_the_batch(device *dev) {
    assert_mutants_cost_only_themselves(dev, mutate_headers);
}

static void mutated_scans_have_libjpegs_verdict_and_spare_the_batch(device *dev) {
    assert_mutants_cost_only_themselves(dev, mutate_data);
}

static void cut_files_have_libjpegs_verdict_and_spare_the_batch(device *dev) {
    assert_mutants_cost_only_themselves(dev, cut);
}

static void lost_and_repeated_scans_have_libjpegs_verdict_and_spare_the_batch(device *dev) {
    assert_mutants_cost_only_themselves(dev, move_scan);
}

int main(void) {
    static const test tests[] = {
        TEST(mutated_headers_have_libjpegs_verdict_and_spare_the_batch, ON_EVERY_DEVICE),
        TEST(mutated_scans_have_libjpegs_verdict_and_spare_the_batch, ON_EVERY_DEVICE),
        TEST(cut_files_have_libjpegs_verdict_and_spare_the_batch, ON_EVERY_DEVICE),
        TEST(lost_and_repeated_scans_have_libjpegs_verdict_and_spare_the_batch, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
