/* Paths that only large or unlucky inputs reach, brought within reach of small ones by shrinking
 * the tuning. It may change speed and routes, but never a pixel. */
#include "support/internals.h"
#include "support/kinds.h"

static struct tuning *default_tuning(const device *dev) {
    struct tuning *tuning = tuning_of(dev->context);
    *tuning = DEFAULT_TUNING;
    return tuning;
}

static struct tuning *use_chunks(const device *dev, uint32_t bits, uint32_t warm_up_bits) {
    struct tuning *tuning = default_tuning(dev);
    tuning->min_chunk_bits = tuning->max_chunk_bits = bits;
    tuning->warm_up_bits = warm_up_bits;
    tuning->small_batch_bytes = 0;
    return tuning;
}

static struct tuning *use_short_chunks(const device *dev, uint32_t bits, uint32_t lead_in_bits) {
    struct tuning *tuning = default_tuning(dev);
    tuning->short_chunk_bits = bits, tuning->lead_in_bits = lead_in_bits;
    tuning->short_chunks = UINT32_MAX;
    tuning->small_batch_bytes = SIZE_MAX;
    return tuning;
}

/* The route `auto` then keeps only files whose guesses were all but right. */
static void allow_few_rounds(struct tuning *tuning) {
    tuning->round_limit = 1;
    tuning->blocks_per_round = UINT32_MAX;
}

static void assert_varied_files_exact(device *dev, int count) {
    batch work = batch_on(dev);
    for (int i = 0; i < count; i++) {
        recipe plan = random_recipe_of(i % 5 == 1 ? KIND_PROGRESSIVE : KIND_SEQUENTIAL, 120);
        if (i % 5 == 0) plan.tables = TABLES_RANDOM;
        batch_add_varied(&work, plan);
    }
    assert_decodes_exactly(&work);
}

static void any_chunk_size_is_exact(device *dev) {
    const uint32_t sizes[] = {32, 64, 100, 256, 32768};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        use_chunks(dev, sizes[i], DEFAULT_TUNING.warm_up_bits);
        assert_varied_files_exact(dev, 25);
    }
}

static void any_share_of_blocks_and_tiles_is_exact(device *dev) {
    for (uint32_t share = 2; share <= 8; share += 3) {
        struct tuning *tuning = default_tuning(dev);
        tuning->small_batch_bytes = 0, tuning->bytes_a_repeat = 1, tuning->most_repeats = share;
        batch work = batch_on(dev);
        for (int i = 0; i < 12; i++)
            batch_add_varied(&work, random_recipe_of(KIND_SEQUENTIAL, 400));
        assert_decodes_exactly(&work);
    }
}

static void any_short_chunk_size_and_lead_in_is_exact(device *dev) {
    const uint32_t sizes[] = {32, 100, 256, 32768};
    for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
        use_short_chunks(dev, sizes[i / 2], i % 2 ? UINT32_MAX : 0);
        assert_varied_files_exact(dev, 15);
    }
}

/* Wrong guesses cost only time, so no test of the pixels would notice if all were wrong. */
static void short_chunks_of_photographs_and_flat_areas_are_guessed_well(device *dev) {
    const sampling factors[] = {SAMPLING_444, SAMPLING_422, SAMPLING_420};
    allow_few_rounds(default_tuning(dev));
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (size_t i = 0; i < COUNT(factors); i++) {
        recipe plan = {.width = 300, .height = 200, .sampling = factors[i], .quality = 75};
        batch_add(&work, make_jpeg(plan));
        plan.width = plan.height = 1000, plan.content = CONTENT_WHITE;
        batch_add(&work, make_jpeg(plan));
    }
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++) assert_job_exact(&work, i, JP_ROUTE_GPU);
    batch_free(&work);
}

/* Returns the status of a file whose scan is followed by `padding` zeros, a restart marker too
 * many, `junk` stray bytes, its end marker, and a tile's worth of other data. */
static jp_status status_with_tail(device *dev, bytes whole, size_t padding, size_t junk) {
    const uint8_t restart[] = {0xff, MARKER_RST0};
    bytes file = bytes_copy(whole.data, whole.size);
    size_t end = file.size - MARKER_SIZE;
    bytes_insert_repeated(&file, file.size, 0x55, 9000);
    bytes_insert(&file, file.size, whole.data + end, MARKER_SIZE);
    bytes_insert_repeated(&file, end, 0x55, junk);
    bytes_insert(&file, end, restart, sizeof restart);
    bytes_insert_repeated(&file, end, 0, padding);
    batch work = batch_on(dev);
    batch_add(&work, file);
    assert_ok(batch_decode(&work));
    assert_job_pixels(&work, 0);
    jp_status status = work.results[0].status;
    batch_free(&work);
    return status;
}

static void one_launch_unstuffs_as_three_do(device *dev) {
    bytes whole =
        make_jpeg((recipe){.width = 300, .height = 200, .quality = 98, .restart_mcus = 7});
    uint64_t launches[2];
    for (size_t way = 0; way < 2; way++) {
        default_tuning(dev)->few_tiles = way ? UINT32_MAX : 0;
        uint64_t before = jp_context_stats(dev->context).launches;
        assert_int_equal(status_with_tail(dev, whole, 0, 0), JP_OK);
        launches[way] = jp_context_stats(dev->context).launches - before;
        assert_int_equal(status_with_tail(dev, whole, 0, 1), JP_WARNING);
        assert_int_equal(status_with_tail(dev, whole, 0, 9000), JP_WARNING);
        assert_int_equal(status_with_tail(dev, whole, 9000, 0), JP_WARNING);
        assert_varied_files_exact(dev, 25);
    }
    assert_int_equal(launches[0], launches[1] + 2);
    free(whole.data);
}

/* The other tests' batches are nearly all small enough for short chunks. */
static void the_chunks_of_large_batches_are_exact(device *dev) {
    default_tuning(dev)->small_batch_bytes = 0;
    batch work = batch_on(dev);
    for (uint32_t side = 100; side <= 700; side += 200) {
        batch_add(&work, make_jpeg((recipe){.width = side, .height = side, .quality = 98}));
    }
    assert_decodes_exactly(&work);
    assert_varied_files_exact(dev, 25);
}

static void guesses_without_any_warm_up_are_all_corrected(device *dev) {
    use_chunks(dev, 128, 0);
    assert_varied_files_exact(dev, 40);
}

static void assert_repetitive_files_exact(device *dev) {
    const content contents[] = {CONTENT_WHITE, CONTENT_PRODUCT_SHOT, CONTENT_TILES};
    batch work = batch_on(dev);
    for (size_t i = 0; i < 2 * COUNT(contents); i++)
        batch_add(&work, make_jpeg((recipe){.width = 700,
                                            .height = i / 2 == 2 ? 100 : 500,
                                            .content = contents[i / 2],
                                            .sampling = SAMPLING_420,
                                            .slots = i % 2 ? SLOTS_SHARED : SLOTS_USUAL}));
    assert_decodes_exactly(&work);
}

static void flat_and_periodic_runs_across_many_groups_are_exact(device *dev) {
    use_chunks(dev, 64, 8);
    assert_repetitive_files_exact(dev);
    use_short_chunks(dev, 64, 256);
    assert_repetitive_files_exact(dev);
}

static void past_the_round_limit_auto_gives_up_and_the_gpu_route_goes_on(device *dev) {
    allow_few_rounds(use_chunks(dev, 64, 0));
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    batch_add(&work, make_photo(200, 150));
    assert_ok(batch_decode(&work));
    assert_job_exact(&work, 0, JP_ROUTE_CPU);
    assert_string_not_equal(work.results[0].message, "");
    batch_free(&work);

    work = batch_on(dev);
    batch_add(&work, make_photo(200, 150));
    assert_decodes_exactly(&work);
}

/* Every seventh file is cut short, so that most parts also hand an image to the CPU. */
static void assert_batch_with_damage_exact(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (size_t i = 0; i < 70; i++) {
        const recipe large = {.width = 150, .height = 100};
        job *item = batch_add_varied(&work, i % 7 ? random_recipe(120) : large);
        if (i % 7 == 0) bytes_truncate(&item->file, item->file.size / 2);
    }
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++) {
        assert_job_route(&work, i, i % 7 ? JP_ROUTE_GPU : JP_ROUTE_CPU);
        assert_job_pixels(&work, i);
    }
    batch_free(&work);
}

static uint64_t launches_for_damaged_batch(device *dev) {
    uint64_t before = jp_context_stats(dev->context).launches;
    assert_batch_with_damage_exact(dev);
    return jp_context_stats(dev->context).launches - before;
}

static void a_batch_cut_into_many_parts_is_exact(device *dev) {
    struct tuning *tuning = default_tuning(dev);
    uint64_t launches_in_one_part = launches_for_damaged_batch(dev);
    tuning->part_bytes = 10000;
    assert_true(launches_for_damaged_batch(dev) > launches_in_one_part + 30);
}

static void a_budget_smaller_than_an_image_is_exceeded_for_it(device *dev) {
    device tight = device_open(&dev->info, (jp_context_options){.memory_budget = 16384});
    assert_batch_with_damage_exact(&tight);
    device_close(&tight);
}

/* Tests whose names start with "tiny" are the ones that check_races.sh runs in Oclgrind. */

static void tiny_files_of_every_kind_are_exact(device *dev) {
    const recipe plans[] = {
        {.width = 19, .height = 11},
        {.width = 35, .height = 18, .sampling = SAMPLING_420, .tables = TABLES_OPTIMIZED},
        {.width = 33, .height = 17, .sampling = SAMPLING_422, .restart_mcus = 1},
        {.width = 17, .height = 9, .color = JP_COLOR_GRAY, .tables = TABLES_LONG},
        {.width = 9, .height = 17, .color = JP_COLOR_YCCK, .scan_of = {0, 1, 1, 0}},
    };
    const jp_format formats[] = {JP_FORMAT_RGB, JP_FORMAT_NV12, JP_FORMAT_RGB_PLANAR,
                                 JP_FORMAT_GRAY, JP_FORMAT_BGRA};
    use_chunks(dev, 64, 16);
    batch work = batch_on(dev);
    for (size_t i = 0; i < COUNT(plans); i++) {
        job *item = batch_add(&work, make_jpeg(plans[i]));
        item->layout.format = formats[i];
        if (i % 2 == 0) job_orient(item, 2 + i * 3 / 2, false);
        if (i == 2) item->crop = (jp_rect){3, 5, 13, 21};
    }
    assert_decodes_exactly(&work);
}

/* The second has more blocks than one segment of a band. */
static void tiny_progressive_scaled_and_deep_jobs_are_exact(device *dev) {
    const recipe plans[] = {{.width = 19,
                             .height = 11,
                             .sampling = SAMPLING_420,
                             .restart_mcus = 1,
                             .progressive = true},
                            {.width = 8,
                             .height = 1100,
                             .color = JP_COLOR_GRAY,
                             .quality = 20,
                             .progressive = true,
                             .script = SCRIPT_RANDOM}};
    use_chunks(dev, 64, 16);
    batch work = batch_on(dev);
    for (size_t i = 0; i < COUNT(plans); i++) batch_add(&work, make_jpeg(plans[i]));
    batch_add(&work, make_photo(35, 18))->scale = 4;
    batch_add(&work, make_photo(17, 9))->layout.sample = JP_SAMPLE_U16;
    assert_decodes_exactly(&work);

    work = batch_on_route(dev, JP_ROUTE_HYBRID);
    batch_add(&work, make_jpeg(plans[0]));
    assert_ok(batch_decode(&work));
    assert_job_exact(&work, 0, JP_ROUTE_HYBRID);
    batch_free(&work);
}

static void tiny_chunks_of_a_scan_that_spans_groups_are_exact(device *dev) {
    use_chunks(dev, 32, 8);
    batch work = batch_on(dev);
    batch_add(&work, make_jpeg((recipe){
                         .width = 48, .height = 48, .sampling = SAMPLING_420, .quality = 98}));
    assert_decodes_exactly(&work);
}

/* The scan has two tiles and two groups of short chunks, and the second file has a flat run. */
static void tiny_short_chunks_across_tiles_and_groups_are_exact(device *dev) {
    use_short_chunks(dev, 256, 512);
    batch work = batch_on(dev);
    batch_add(&work, make_jpeg((recipe){.width = 48,
                                        .height = 48,
                                        .quality = 100,
                                        .content = CONTENT_NOISE,
                                        .restart_mcus = 20}));
    batch_add(&work, make_jpeg((recipe){.width = 128, .height = 64, .content = CONTENT_WHITE}));
    assert_true(work.jobs[0].file.size > 9000);
    assert_decodes_exactly(&work);
}

static void tiny_damaged_files_are_left_to_the_cpu(device *dev) {
    default_tuning(dev);
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (uint32_t restart = 0; restart < 2; restart++) {
        recipe plan = {.width = 24, .height = 16, .restart_mcus = restart};
        job *item = batch_add(&work, make_jpeg(plan));
        bytes_truncate(&item->file, item->file.size - 60);
    }
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++) {
        assert_job_route(&work, i, JP_ROUTE_CPU);
        assert_job_pixels(&work, i);
    }
    batch_free(&work);
}

int main(void) {
    static const test tests[] = {
        TEST(any_chunk_size_is_exact, ON_KERNEL_DEVICES),
        TEST(any_share_of_blocks_and_tiles_is_exact, ON_KERNEL_DEVICES),
        TEST(any_short_chunk_size_and_lead_in_is_exact, ON_KERNEL_DEVICES),
        TEST(short_chunks_of_photographs_and_flat_areas_are_guessed_well, ON_KERNEL_DEVICES),
        TEST(one_launch_unstuffs_as_three_do, ON_KERNEL_DEVICES),
        TEST(the_chunks_of_large_batches_are_exact, ON_KERNEL_DEVICES),
        TEST(guesses_without_any_warm_up_are_all_corrected, ON_KERNEL_DEVICES),
        TEST(flat_and_periodic_runs_across_many_groups_are_exact, ON_KERNEL_DEVICES),
        TEST(past_the_round_limit_auto_gives_up_and_the_gpu_route_goes_on, ON_KERNEL_DEVICES),
        TEST(a_batch_cut_into_many_parts_is_exact, ON_KERNEL_DEVICES),
        TEST(a_budget_smaller_than_an_image_is_exceeded_for_it, ON_KERNEL_DEVICES),
        TEST(tiny_files_of_every_kind_are_exact, ON_KERNEL_DEVICES),
        TEST(tiny_progressive_scaled_and_deep_jobs_are_exact, ON_KERNEL_DEVICES),
        TEST(tiny_chunks_of_a_scan_that_spans_groups_are_exact, ON_KERNEL_DEVICES),
        TEST(tiny_short_chunks_across_tiles_and_groups_are_exact, ON_KERNEL_DEVICES),
        TEST(tiny_damaged_files_are_left_to_the_cpu, ON_KERNEL_DEVICES),
    };
    return run_suite(tests, COUNT(tests));
}
