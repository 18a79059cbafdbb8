/* Plans which blocks to transform, and how to paint the output from them. */
#include "gpu/decode/plan.h"
#include "image/format.h"

struct interval {
    uint32_t begin, end;
};

/* The blocks, along one axis, that painting may read for some pixels. It works on patches of
 * `patch` pixels or samples, and looks one sample further. Eight samples keep its loads aligned. */
static struct interval needed_blocks(struct interval pixels, uint32_t patch, uint32_t step,
                                     uint32_t size, uint32_t block_size) {
    uint32_t margin = step == 2;
    uint32_t begin = greater(pixels.begin / patch * patch / step, margin) - margin;
    uint32_t end = divide_up((uint32_t)round_up(pixels.end, patch), step) + margin;
    return (struct interval){begin / 8 * 8 / block_size,
                             divide_up(lesser((uint32_t)round_up(end, 8), size), block_size)};
}

static void plan_blocks(struct plan *plan, unsigned index, struct interval x, struct interval y) {
    struct component_plane *plane = &plan->picture.planes[index];
    struct block_plan *blocks = &plan->components[index];
    uint32_t size = plane->block_size, bytes = plane_sample_bytes(plan);
    x = needed_blocks(x, 8, plane->step_x, plane->width, size);
    y = needed_blocks(y, 2, plane->step_y, plane->height, size);
    if (plan->method == BY_HARDWARE) {
        x = (struct interval){0, all_blocks(plane).width};
        y = (struct interval){0, all_blocks(plane).height};
    }
    blocks->blocks = (jp_rect){x.begin, y.begin, x.end - x.begin, y.end - y.begin};
    /* Whole memory sectors in every row, and whole patches. */
    plane->pitch = (u32)round_up((size_t)blocks->blocks.width * size, 32);
    size_t rows = round_up((size_t)blocks->blocks.height * size, 2);
    blocks->samples_at = plan->needs.plane_bytes;
    plan->needs.plane_bytes += round_up(plane->pitch * rows * bytes, 128);
    plane->origin = (u32)(blocks->samples_at / bytes) - (y.begin * plane->pitch + x.begin) * size;
    plan->needs.block_groups += block_groups(plan, blocks->blocks);
}

static struct paint_job *add_paint_job(struct plan *plan, jp_rect rect, unsigned channels) {
    const jp_image *image = plan->decoding->image;
    struct paint_job *job = &plan->paints[plan->paint_count++];
    *job = (struct paint_job){
        .picture = plan->picture,
        .groups_across = divide_up(rect.x % 8 + rect.width, PAINT_WIDTH),
        .tiles_a_group = plan->tiles_a_group,
        .left = rect.x,
        .top = rect.y,
        .right = rect.x + rect.width,
        .bottom = rect.y + rect.height,
        .turn = (u8)plan->decoding->turn,
        .pixel_bytes = (u8)(channels * sample_bytes(image)),
        .plane_count = 1,
        .picture_peak = (u16)((1U << plan->decoding->header.info.precision) - 1),
        .output_peak = (u16)((1U << bit_depth(image)) - 1),
        .sample_bytes = sample_bytes(image),
    };
    plan->needs.paint_groups += paint_groups(job);
    plan->needs.job_bytes += sizeof *job;
    return job;
}

static void plan_rgb_or_gray(struct plan *plan, const struct format *format) {
    jp_rect crop = plan->decoding->crop;
    struct picture *picture = &plan->picture;
    if (format->model == MODEL_GRAY && picture->conversion == FROM_YCBCR) {
        picture->conversion = FROM_GRAY, picture->plane_count = 1;
    }
    unsigned count =
        plan->method == BY_HARDWARE ? planes_from_hardware(plan) : picture->plane_count;
    for (unsigned i = 0; i < count; i++) {
        plan_blocks(plan, i, (struct interval){crop.x, crop.x + crop.width},
                    (struct interval){crop.y, crop.y + crop.height});
    }
    struct paint_job *job = add_paint_job(plan, crop, format->planes[0].channels);
    job->content =
        format->model == MODEL_GRAY && picture->plane_count > 1 ? PAINT_LUMA : PAINT_COLOR;
    job->plane_count = (u8)format->plane_count;
    job->reverse_channels = has_blue_first(format);
}

/* Stored samples are painted as a picture of their own, which needs no conversion. */
static void paint_as_stored(struct paint_job *job, const struct picture *picture,
                            const struct yuv_source *source) {
    job->picture.conversion = FROM_RGB;
    job->picture.plane_count = source->channels;
    for (unsigned i = 0; i < source->channels; i++) {
        job->picture.planes[i] = picture->planes[source->first_channel + i];
        job->picture.planes[i].upsampling = UPSAMPLE_NONE;
    }
}

static void plan_yuv(struct plan *plan, const struct format *format) {
    /* A cell reaches up to this many pixels beyond the crop. */
    enum { REACH = 3 };
    jp_rect crop = plan->decoding->crop;
    struct interval x = {greater(crop.x, REACH) - REACH, crop.x + crop.width + REACH};
    struct interval y = {greater(crop.y, REACH) - REACH, crop.y + crop.height + REACH};
    for (unsigned i = 0; i < plan->picture.plane_count; i++) plan_blocks(plan, i, x, y);
    for (unsigned plane = 0; plane < format->plane_count; plane++) {
        struct yuv_source source = yuv_source_of(plan->decoding, &plan->picture, plane);
        struct paint_job *job = add_paint_job(plan, source.cells, source.channels);
        job->content = source.as_stored ? PAINT_COLOR : PAINT_CELLS;
        job->cell_width = (u8)source.cell_width, job->cell_height = (u8)source.cell_height;
        job->first_channel = (u8)source.first_channel;
        if (source.as_stored) paint_as_stored(job, &plan->picture, &source);
    }
}

void plan_output(struct plan *plan) {
    const jp_image *image = plan->decoding->image;
    const struct format *format = format_of(image->format);
    plan->paint_count = 0;
    plan->needs.job_bytes = round_up(plan->needs.job_bytes, _Alignof(struct paint_job));
    if (format->model == MODEL_YUV) {
        plan_yuv(plan, format);
    } else {
        plan_rgb_or_gray(plan, format);
    }
}
