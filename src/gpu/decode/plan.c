/* Decides whether a route can take an image, and by which method. */
#include "gpu/decode/plan.h"

#include <string.h>

#include "image/format.h"

/* The engines know grey, 4:4:4, 4:2:2, 4:4:0 and 4:2:0. */
static bool suits_hardware(const jp_info *info) {
    bool plain_chroma = true;
    for (unsigned i = 1; i < info->components; i++) {
        plain_chroma &= info->sampling_x[i] == 1 && info->sampling_y[i] == 1;
    }
    return (info->color_space == JP_COLOR_GRAY || info->color_space == JP_COLOR_YCBCR) &&
           plain_chroma && info->sampling_x[0] <= 2 && info->sampling_y[0] <= 2;
}

/* Only for RGB with repeated chroma does nvJPEG work on whole batches. It copies other planes out
 * image by image, at a quarter of the rate, and at a tenth or less beside a busy model. */
static void expect_rgb(struct picture *picture) {
    picture->conversion = FROM_RGB, picture->plane_count = 3;
    for (unsigned i = 0; i < picture->plane_count; i++) {
        picture->planes[i] = (struct component_plane){.width = picture->width,
                                                      .height = picture->height,
                                                      .step_x = 1,
                                                      .step_y = 1,
                                                      .block_size = 8};
    }
}

/* What the route cannot do about this image, or null. */
static const char *obstacle(const struct plan *plan, jp_route route) {
    const struct decoding *decoding = plan->decoding;
    const jp_info *info = &decoding->header.info;
    if (info->process == JP_PROCESS_LOSSLESS) return "lossless files";
    if (info->precision != 8 && info->precision != 12) return "files of this precision";
    if (info->precision == 12 && decoding->scale > 1) return "scaled 12-bit files";
    if (plan->deep && format_of(decoding->image->format)->model == MODEL_YUV) {
        return "YUV output of other than 8 bits";
    }
    if (route == JP_ROUTE_HYBRID) return NULL;
    if (info->arithmetic) return "arithmetic coding";
    if (route == JP_ROUTE_GPU) return NULL;
    if (info->process == JP_PROCESS_PROGRESSIVE) return "progressive files";
    if (!has_one_scan(&decoding->header)) return "files of several scans";
    if (info->precision != 8) return "12-bit files";
    if (decoding->scale > 1) return "scaling";
    return suits_hardware(info) ? NULL : "this colour space or sampling";
}

static void plan_coefficients(struct plan *plan) {
    const struct header *header = &plan->decoding->header;
    for (unsigned i = 0; i < header->info.components; i++) {
        struct block_plan *component = &plan->components[i];
        jp_rect blocks = all_blocks(&plan->picture.planes[i]);
        component->stored_columns = (uint32_t)round_up(blocks.width, header->info.sampling_x[i]);
        component->stored_rows = (uint32_t)round_up(blocks.height, header->info.sampling_y[i]);
        component->coefficients_at = plan->needs.input_bytes;
        plan->needs.input_bytes +=
            64 * sizeof(int16_t) * component->stored_columns * component->stored_rows;
    }
}

static uint32_t repeats_for(struct plan_rules rules) {
    size_t wanted = rules.bytes_in_decoding / rules.tuning->bytes_a_repeat + 1;
    return rules.small_batch ? 1 : (uint32_t)min_size(wanted, rules.tuning->most_repeats);
}

jp_status plan_image(struct plan *plan, struct decoding *decoding, jp_route route,
                     struct plan_rules rules) {
    const jp_info *info = &decoding->header.info;
    plan->decoding = decoding, plan->small_batch = rules.small_batch;
    plan->scans = (struct array){&plan->only_scan, 1};
    plan->deep = info->precision != 8 || decoding->image->sample != JP_SAMPLE_U8 ||
                 bit_depth(decoding->image) != 8;
    const char *unfit = obstacle(plan, route);
    if (unfit) {
        return FAIL(JP_ERROR_UNSUPPORTED, "the %s route does not take %s", jp_route_name(route),
                    unfit);
    }
    plan->method = route == JP_ROUTE_HYBRID                  ? BY_HOST_COEFFICIENTS
                   : route == JP_ROUTE_HARDWARE              ? BY_HARDWARE
                   : info->process == JP_PROCESS_PROGRESSIVE ? BY_PROGRESSIVE_SCANS
                                                             : BY_SEQUENTIAL_SCANS;
    plan->blocks_a_thread = plan->method == BY_SEQUENTIAL_SCANS ? repeats_for(rules) : 1;
    plan->tiles_a_group = plan->deep ? 1 : repeats_for(rules);
    plan->picture = picture_of(decoding);
    plan->needs = (struct needs){.job_bytes = info->components * sizeof(struct block_job)};
    plan->input = NULL, plan->pinned = (struct allocation){0}, plan->end_unknown = false;
    plan->host_result.status = JP_OK;
    memset(plan->components, 0, sizeof plan->components);
    if (route == JP_ROUTE_GPU) TRY(plan_script(plan, rules));
    if (route == JP_ROUTE_HYBRID) plan_coefficients(plan);
    if (route == JP_ROUTE_HARDWARE && format_of(decoding->image->format)->model == MODEL_RGB)
        expect_rgb(&plan->picture);
    plan->few_tiles = rules.small_batch && plan->needs.tiles <= rules.tuning->few_tiles;
    if (decoding->rewritten) {
        TRY(plan_moves(plan));
    } else {
        plan_output(plan);
    }
    if (plan->method == BY_PROGRESSIVE_SCANS) plan_refinements(plan, rules.tuning);
    return JP_OK;
}

jp_status plan_reserve_scan(struct plan *plan) {
    if (plan->needs.scans != 1) {
        return array_reserve(&plan->scans, plan->needs.scans + 1, sizeof(struct scan_plan));
    }
    enum { USUAL_SCANS = 10 };
    struct array scans = {0};
    TRY(array_reserve(&scans, USUAL_SCANS, sizeof(struct scan_plan)));
    plan->scans = scans;
    *scan_plans(plan) = plan->only_scan;
    return JP_OK;
}

void plan_free(struct plan *plan) {
    if (plan->scans.items != &plan->only_scan) free(plan->scans.items);
}
