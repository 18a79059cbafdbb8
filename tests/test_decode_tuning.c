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

static void flat_and_periodic_runs_across_many_groups_are_exact(device *dev) {
    const content contents[] = {CONTENT_WHITE, CONTENT_PRODUCT_SHOT, CONTENT_TILES};
    use_chunks(dev, 64, 8);
    batch work = batch_on(dev);
    for (size_t i = 0; i < 2 * COUNT(contents); i++)
        batch_add(&work, make_jpeg((recipe){.width = 700,
                                            .height = i / 2 == 2 ? 100 : 500,
                                            .content = contents[i / 2],
                                            .sampling = SAMPLING_420,
                                            .slots = i % 2 ? SLOTS_SHARED : SLOTS_USUAL}));
    assert_decodes_exactly(&work);
}

static void past_the_round_limit_auto_gives_up_and_the_gpu_route_goes_on(device *dev) {
    struct tuning *tuning = use_chunks(dev, 64, 0);
    tuning->round_limit = 1;
    tuning->blocks_per_round = UINT32_MAX;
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
                             .random_script = true}};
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
        TEST(the_chunks_of_large_batches_are_exact, ON_KERNEL_DEVICES),
        TEST(guesses_without_any_warm_up_are_all_corrected, ON_KERNEL_DEVICES),
        TEST(flat_and_periodic_runs_across_many_groups_are_exact, ON_KERNEL_DEVICES),
        TEST(past_the_round_limit_auto_gives_up_and_the_gpu_route_goes_on, ON_KERNEL_DEVICES),
        TEST(a_batch_cut_into_many_parts_is_exact, ON_KERNEL_DEVICES),
        TEST(a_budget_smaller_than_an_image_is_exceeded_for_it, ON_KERNEL_DEVICES),
        TEST(tiny_files_of_every_kind_are_exact, ON_KERNEL_DEVICES),
        TEST(tiny_progressive_scaled_and_deep_jobs_are_exact, ON_KERNEL_DEVICES),
        TEST(tiny_chunks_of_a_scan_that_spans_groups_are_exact, ON_KERNEL_DEVICES),
        TEST(tiny_damaged_files_are_left_to_the_cpu, ON_KERNEL_DEVICES),
    };
    return run_suite(tests, COUNT(tests));
}
