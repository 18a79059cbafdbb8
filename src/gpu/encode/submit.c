/* Writes a part's jobs, and queues the device's work on them. */
#include "gpu/copy.h"
#include "gpu/encode/part.h"
#include "image/format.h"
#include "jpeg/standard_tables.h"

/* T.81, annex C. */
static void derive_codes(u32 *codes, const uint8_t *table) {
    const uint8_t *symbol = table + 16;
    for (u32 length = 1, code = 0; length <= 16; length++, code <<= 1) {
        for (unsigned i = 0; i < table[length - 1]; i++, symbol++) {
            codes[*symbol] = code_entry(*symbol, code++, length);
        }
    }
}

static void stage_standard_codes(const struct encoding_part *part) {
    for (size_t slot = 0; slot < 2; slot++) {
        u32 *codes = (u32 *)(part->workspace->staging + part->codes_at) + slot * SLOT_SYMBOLS;
        derive_codes(codes + DC_SYMBOLS_AT, STANDARD_HUFFMAN[0][slot]);
        derive_codes(codes, STANDARD_HUFFMAN[1][slot]);
    }
}

static void describe_pixels(struct encode_job *job, const struct device *device,
                            const jp_image *image) {
    const struct format *format = format_of(image->format);
    bool subsampled = false;
    for (unsigned i = 0; i < 3; i++) {
        struct channel_layout layout = channel_layout(image, i);
        const jp_plane *plane = &image->planes[layout.plane];
        job->channels[i] = (struct source_channel){
            plane_address(device, plane).offset + layout.first_byte, (u32)plane->pitch, layout.step,
            layout.subsample_x, layout.subsample_y};
        subsampled |= layout.subsample_x * layout.subsample_y > 1;
    }
    u32 step = job->channels[0].step;
    job->layout = subsampled  ? OTHER_PIXELS
                  : step == 3 ? THREE_BYTE_PIXELS
                  : step == 4 ? FOUR_BYTE_PIXELS
                              : FULL_PLANES;
    job->is_rgb = format->model == MODEL_RGB, job->blue_first = has_blue_first(format);
    job->width = image->width, job->height = image->height;
}

static void own_groups(const struct encoding_part *part, size_t owners_at, size_t begin, size_t end,
                       size_t job) {
    u16 *owners = (u16 *)(part->workspace->staging + owners_at);
    for (size_t i = begin; i < end; i++) owners[i] = (u16)job;
}

/* Also queues the upload of an image that is in host memory. */
static jp_status stage_job(const struct encoding_part *part, size_t index, struct shares *next) {
    const struct order *order = part->orders[index];
    struct encode_job *job = &staged_jobs(part)[index];
    struct shares first = *next;
    *job = (struct encode_job){.sampling_x = order->sampling_x,
                               .sampling_y = order->sampling_y,
                               .mcus_across = order->mcus_across,
                               .mcus = order->mcus,
                               .mcu_blocks = order->mcu_blocks,
                               .blocks = order->blocks};
    memcpy(job->quantizers, order->quantizers, sizeof job->quantizers);
    size_t pixels_at = part->workspace->offset + place_job(job, part, order, next);
    own_groups(part, part->layout.patch_owners_at, first.patches, next->patches, index);
    own_groups(part, part->layout.tile_owners_at, first.tiles, next->tiles, index);
    if (order->image->memory == JP_MEMORY_DEVICE) {
        describe_pixels(job, part->workspace->lane->device, order->image);
        return JP_OK;
    }
    jp_image copy = packed_image(order->image, JP_MEMORY_DEVICE, part->workspace->data, pixels_at);
    describe_pixels(job, part->workspace->lane->device, &copy);
    return copy_image(part->workspace->lane, order->image, &copy);
}

static void *source_buffer(const struct encoding_part *part, size_t index) {
    const jp_image *image = part->orders[index]->image;
    return image->memory == JP_MEMORY_DEVICE
               ? plane_address(part->workspace->lane->device, &image->planes[0]).buffer
               : part_address(part, 0).buffer;
}

/* One launch for each run of images in the same buffer. */
static jp_status launch_transforms(const struct encoding_part *part) {
    struct encode_part layout = part->layout;
    for (size_t i = 0, count = part->count; i < count;) {
        struct launch launch = {.kernel = KERNEL_transform_patches,
                                .threads = PATCH_THREADS,
                                .buffers = {part_address(part, 0).buffer, source_buffer(part, i)},
                                .buffer_count = 2,
                                .parameters = &layout,
                                .parameter_size = sizeof layout};
        layout.first_patch = staged_jobs(part)[i].first_patch;
        while (i < count && source_buffer(part, i) == launch.buffers[1]) i++;
        u32 end = i < count ? staged_jobs(part)[i].first_patch : (u32)part->total.patches;
        launch.groups = end - layout.first_patch;
        TRY(queue_launch(part->workspace->lane, &launch));
    }
    return JP_OK;
}

static jp_status launch_entropy_coding(const struct encoding_part *part) {
    size_t tiles = part->total.tiles, jobs = part->count;
    bool optimizes = part->total.tables != 0;
    const struct {
        enum kernel kernel;
        size_t groups;
    } steps[] = {
        {KERNEL_count_symbols, optimizes ? tiles : 0},
        {KERNEL_build_tables, optimizes ? 4 * jobs : 0},
        {KERNEL_measure_blocks, tiles},
        {KERNEL_place_blocks, jobs},
        {KERNEL_write_blocks, tiles},
        {KERNEL_measure_stuffing, tiles},
        {KERNEL_place_scans, jobs},
        {KERNEL_stuff_scans, tiles},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        struct launch launch = {
            steps[i].kernel, (u32)steps[i].groups, TILE_BLOCKS, {part_address(part, 0).buffer}, 1,
            &part->layout,   sizeof part->layout};
        TRY(queue_launch(part->workspace->lane, &launch));
    }
    return JP_OK;
}

jp_status submit_encoding(struct encoding_part *part) {
    struct encode_part *layout = &part->layout;
    struct shares next = {0};
    layout->start = part_address(part, 0).offset;
    *(u32 *)part->workspace->staging = 0;
    stage_standard_codes(part);
    for (size_t i = 0; i < part->count; i++) TRY(stage_job(part, i, &next));
    TRY(queue_upload(part->workspace->lane, part_address(part, 0), part->workspace->staging,
                     layout->scans_at));
    TRY(launch_transforms(part));
    size_t begin = layout->output_at, end = part->headers_at;
    if (part->route == JP_ROUTE_GPU) {
        TRY(launch_entropy_coding(part));
        begin = layout->scans_at, end = layout->output_at;
    }
    return queue_download(part->workspace->lane, part->workspace->staging + begin,
                          part_address(part, begin), end - begin);
}
