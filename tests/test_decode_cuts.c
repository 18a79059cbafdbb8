/* Refinement scans that are entered in the middle. A shrunken tuning brings the search within reach
 * of small files, and makes it fail. That may cost time, but never a pixel or a verdict. */
#include <stdlib.h>

#include "support/internals.h"
#include "support/kinds.h"

enum { CUT_NOTES = NOTE_CUT_FOUND | NOTE_CUT_MISSED | NOTE_CUT_WRONG };

static struct tuning *use_pieces(const device *dev, uint32_t bits) {
    struct tuning *tuning = tuning_of(dev->context);
    *tuning = DEFAULT_TUNING;
    tuning->piece_bits = bits, tuning->pieces_at_once = UINT32_MAX;
    tuning->level_cost_percent = 0;
    take_notes(dev->context);
    return tuning;
}

static struct tuning *use_short_pieces(const device *dev) {
    struct tuning *tuning = use_pieces(dev, 1000);
    tuning->window_bits = 300, tuning->search_lead_in_bits = 1000;
    return tuning;
}

/* A single walker that is asked to prove nothing always survives. */
static void trust_every_prediction(struct tuning *tuning) {
    tuning->window_bits = 1, tuning->window_percent = 0, tuning->search_lead_in_bits = 0;
    tuning->search_stride = 1000;
}

/* A single walker seldom survives a lead-in. */
static void use_narrow_windows(struct tuning *tuning) {
    trust_every_prediction(tuning);
    tuning->search_lead_in_bits = 1000;
}

static void assert_met(const device *dev, unsigned notes) {
    assert_int_equal(take_notes(dev->context) & notes, notes);
}

static recipe photo(uint32_t width, uint32_t height, scan_script script) {
    return (recipe){.width = width,
                    .height = height,
                    .sampling = SAMPLING_420,
                    .quality = 90,
                    .progressive = true,
                    .script = script};
}

static void assert_photo_exact(device *dev, recipe plan) {
    batch work = batch_on(dev);
    batch_add(&work, make_jpeg(plan));
    assert_decodes_exactly(&work);
}

static void assert_random_scripts_exact(device *dev, file_kind kind, int count) {
    batch work = batch_on(dev);
    for (int i = 0; i < count; i++) {
        recipe plan = random_recipe_of(kind, 100);
        plan.width += 60, plan.height += 40;
        batch_add_any_depth(&work, plan);
    }
    assert_decodes_exactly(&work);
}

static void the_scripts_of_known_encoders_are_cut(device *dev) {
    const scan_script scripts[] = {SCRIPT_LIBJPEG, SCRIPT_MOZJPEG, SCRIPT_JPEGLI, SCRIPT_DEEP};
    use_pieces(dev, DEFAULT_TUNING.piece_bits);
    for (size_t i = 0; i < COUNT(scripts); i++) {
        assert_photo_exact(dev, photo(400, 300, scripts[i]));
        assert_met(dev, NOTE_CUT_FOUND);
    }
}

static void a_photograph_is_worth_cutting_and_an_icon_is_not(device *dev) {
    *use_short_pieces(dev) = DEFAULT_TUNING;
    assert_photo_exact(dev, photo(128, 128, SCRIPT_LIBJPEG));
    assert_int_equal(take_notes(dev->context) & CUT_NOTES, 0);
    assert_photo_exact(dev, photo(640, 480, SCRIPT_LIBJPEG));
    assert_met(dev, NOTE_CUT_FOUND);
}

static void a_script_without_refinements_needs_no_search(device *dev) {
    use_short_pieces(dev);
    assert_photo_exact(dev, photo(400, 300, SCRIPT_SPECTRAL));
    assert_int_equal(take_notes(dev->context) & CUT_NOTES, 0);
}

static void restart_markers_are_cuts_that_need_no_search(device *dev) {
    recipe plan = photo(400, 300, SCRIPT_LIBJPEG);
    plan.restart_mcus = 4;
    use_pieces(dev, DEFAULT_TUNING.piece_bits);
    uint64_t launches[2];
    for (size_t i = 0; i < 2; i++) {
        uint64_t before = jp_context_stats(dev->context).launches;
        assert_photo_exact(dev, plan);
        launches[i] = jp_context_stats(dev->context).launches - before;
        assert_int_equal(take_notes(dev->context) & CUT_NOTES, 0);
        use_pieces(dev, UINT32_MAX);
    }
    assert_true(launches[0] > launches[1]);
}

static void a_crowded_device_walks_its_scans_whole(device *dev) {
    use_short_pieces(dev)->pieces_at_once = 1;
    assert_photo_exact(dev, photo(400, 300, SCRIPT_LIBJPEG));
    assert_int_equal(take_notes(dev->context) & CUT_NOTES, 0);
}

static void random_scripts_in_pieces_are_exact(device *dev) {
    use_short_pieces(dev);
    assert_random_scripts_exact(dev, KIND_PROGRESSIVE, 30);
    assert_met(dev, NOTE_CUT_FOUND | NOTE_CUT_MISSED);
}

static void twelve_bits_in_pieces_are_exact(device *dev) {
    use_short_pieces(dev);
    assert_random_scripts_exact(dev, KIND_TWELVE_BITS_PROGRESSIVE, 8);
    assert_met(dev, NOTE_CUT_FOUND);
}

static void missed_windows_leave_longer_pieces(device *dev) {
    use_narrow_windows(use_short_pieces(dev));
    assert_random_scripts_exact(dev, KIND_PROGRESSIVE, 30);
    assert_met(dev, NOTE_CUT_MISSED);
}

static void false_survivors_are_corrected(device *dev) {
    trust_every_prediction(use_pieces(dev, 300));
    assert_random_scripts_exact(dev, KIND_PROGRESSIVE, 60);
    assert_met(dev, NOTE_CUT_WRONG);
}

/* The runs are longer than a piece, and than one symbol can say. */
static void cuts_within_long_runs_of_empty_blocks_are_exact(device *dev) {
    const content contents[] = {CONTENT_WHITE, CONTENT_PRODUCT_SHOT};
    use_pieces(dev, 4 * DEFAULT_TUNING.piece_bits);
    for (size_t i = 0; i < COUNT(contents); i++) {
        assert_photo_exact(dev, (recipe){.width = 1600,
                                         .height = 1400,
                                         .content = contents[i],
                                         .color = JP_COLOR_GRAY,
                                         .quality = 50,
                                         .progressive = true});
    }
    assert_met(dev, NOTE_CUT_FOUND);
}

static bytes damaged_copy(bytes whole) {
    bytes file = bytes_copy(whole.data, whole.size);
    size_t start = scan_data_offset(file, 1), at = start + random_below(file.size - start - 12);
    switch (random_below(4)) {
    case 0: bytes_remove(&file, at, file.size - at - MARKER_SIZE); break;
    case 1: bytes_insert_repeated(&file, at, 0x55, 1 + random_below(20)); break;
    default: file.data[at] ^= 1 << random_below(8);
    }
    return file;
}

static void assert_same_verdicts_as_whole_scans(device *dev, const batch *cut) {
    use_pieces(dev, UINT32_MAX);
    batch whole = batch_on_route(dev, JP_ROUTE_AUTO);
    for (size_t i = 0; i < cut->count; i++) {
        batch_add(&whole, bytes_copy(cut->jobs[i].file.data, cut->jobs[i].file.size));
    }
    batch_decode(&whole);
    for (size_t i = 0; i < cut->count; i++) {
        assert_job_route(cut, i, whole.results[i].route);
        assert_job_status(cut, i, whole.results[i].status);
    }
    batch_free(&whole);
}

static void no_guess_changes_the_verdict_on_a_damaged_file(device *dev) {
    for (uint32_t round = 0; round < 4; round++) {
        recipe plan = photo(160, 120, round % 2 ? SCRIPT_JPEGLI : SCRIPT_LIBJPEG);
        plan.restart_mcus = round == 3 ? 100 : 0;
        bytes sound = make_jpeg(plan);
        batch work = batch_on_route(dev, JP_ROUTE_AUTO);
        for (int i = 0; i < (round ? 40 : 12); i++) batch_add(&work, damaged_copy(sound));
        batch_add(&work, sound);
        struct tuning *tuning = use_short_pieces(dev);
        if (round) trust_every_prediction(tuning);
        batch_decode(&work);
        assert_met(dev, round ? NOTE_CUT_WRONG : NOTE_CUT_FOUND);
        for (size_t i = 0; i < work.count; i++) assert_libjpegs_verdict(&work, i);
        assert_job_exact(&work, work.count - 1, JP_ROUTE_GPU);
        assert_same_verdicts_as_whole_scans(dev, &work);
        batch_free(&work);
    }
}

/* check_races.sh runs this one in Oclgrind. */
static void tiny_scans_are_cut_missed_and_corrected(device *dev) {
    recipe plan = photo(64, 48, SCRIPT_MOZJPEG);
    plan.color = JP_COLOR_GRAY, plan.sampling = SAMPLING_444, plan.content = CONTENT_NOISE;
    struct tuning *tuning = use_pieces(dev, 700);
    tuning->window_bits = 64, tuning->search_stride = 1, tuning->search_lead_in_bits = 300;
    tuning->min_chunk_bits = tuning->max_chunk_bits = 64, tuning->small_batch_bytes = 0;
    assert_photo_exact(dev, plan);
    trust_every_prediction(tuning);
    assert_met(dev, NOTE_CUT_FOUND | NOTE_CUT_MISSED);
    tuning->piece_bits = 100;
    plan.width = 128, plan.content = CONTENT_PHOTO;
    assert_photo_exact(dev, plan);
    assert_met(dev, NOTE_CUT_WRONG);
}

int main(void) {
    static const test tests[] = {
        TEST(the_scripts_of_known_encoders_are_cut, ON_KERNEL_DEVICES),
        TEST(a_photograph_is_worth_cutting_and_an_icon_is_not, ON_KERNEL_DEVICES),
        TEST(a_script_without_refinements_needs_no_search, ON_KERNEL_DEVICES),
        TEST(restart_markers_are_cuts_that_need_no_search, ON_KERNEL_DEVICES),
        TEST(a_crowded_device_walks_its_scans_whole, ON_KERNEL_DEVICES),
        TEST(random_scripts_in_pieces_are_exact, ON_KERNEL_DEVICES),
        TEST(twelve_bits_in_pieces_are_exact, ON_KERNEL_DEVICES),
        TEST(missed_windows_leave_longer_pieces, ON_KERNEL_DEVICES),
        TEST(false_survivors_are_corrected, ON_KERNEL_DEVICES),
        TEST(cuts_within_long_runs_of_empty_blocks_are_exact, ON_KERNEL_DEVICES),
        TEST(no_guess_changes_the_verdict_on_a_damaged_file, ON_KERNEL_DEVICES),
        TEST(tiny_scans_are_cut_missed_and_corrected, ON_KERNEL_DEVICES),
    };
    return run_suite(tests, COUNT(tests));
}
