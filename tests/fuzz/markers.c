/* All that the host reads of a file to decode: its headers, and the plans of its scans. */
#include "codecs/sources.h"
#include "gpu/decode/plan.h"
#include "target.h"

enum { MAX_PIXELS = 1 << 28, MAX_SCANS = 500 };

/* The kernels trust these. */
static void check_scans(const struct plan *plan, const uint8_t *end) {
    size_t available = (size_t)(end - plan->input);
    REQUIRE(plan->needs.input_bytes <= available);
    for (size_t i = 0; i < plan->needs.scans; i++) {
        const struct scan_job *job = &scan_plans(plan)[i].job;
        REQUIRE((size_t)job->input_at + job->input_size <= plan->needs.input_bytes);
        REQUIRE(job->block_count && job->mcu_blocks <= MAX_MCU_BLOCKS);
        REQUIRE(!is_band(job) || (job->band_first <= job->band_last && job->band_last < 64));
    }
}

static void plan_on(jp_route route, struct decoding decoding) {
    struct plan plan = {0};
    jp_status status =
        plan_image(&plan, &decoding, route, (struct plan_rules){.tuning = &DEFAULT_TUNING});
    if (status == JP_OK && route == JP_ROUTE_GPU) {
        check_scans(&plan, decoding.header.reader.data + decoding.header.reader.size);
    }
    plan_free(&plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    jp_source source = {.data = data, .size = size, .scale = 1U << size % 4};
    jp_image image = {.format = (jp_format)(size / 4 % (JP_FORMAT_NV12 + 1))};
    struct decoding decoding = {.image = &image};
    if (prepare_decoding(&decoding, &source, &(jp_decode_options){0}, &image) < 0) return 0;
    const jp_info *info = &decoding.header.info;
    REQUIRE(image.width && image.height && info->orientation >= 1 && info->orientation <= 8);
    if ((uint64_t)info->width * info->height > MAX_PIXELS) return 0;
    if (count_scans(&decoding.header, MAX_SCANS) > MAX_SCANS) return 0;
    REQUIRE(end_of_sound_scans(&decoding.header) <= size);
    plan_on(JP_ROUTE_GPU, decoding);
    plan_on(JP_ROUTE_HYBRID, decoding);
    plan_on(JP_ROUTE_HARDWARE, decoding);
    return 0;
}
