/* Writes a part's jobs, and queues the device's work on them. */
#include "gpu/copy.h"
#include "gpu/encode/part.h"
#include "image/format.h"

static void describe_pixels(struct encode_job *job, const struct device *device,
                            const jp_image *image) {
    const struct format *format = format_of(image->format);
    bool subsampled = false;
    job->rows_are_aligned = job->rows_adjoin = true;
    for (unsigned i = 0; i < 3; i++) {
        struct channel_layout layout = channel_layout(image, i);
        const jp_plane *plane = &image->planes[layout.plane];
        u64 start = plane_address(device, plane).offset;
        job->rows_are_aligned &= (start | plane->pitch) % 4 == 0;
        job->rows_adjoin &= plane->pitch == (size_t)image->width * layout.step;
        job->channels[i] =
            (struct source_channel){start + layout.first_byte, (u32)plane->pitch, layout.step,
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

/* Also queues the upload of an image that is in host memory. */
static jp_status stage_job(const struct encoding_part *part, size_t index, struct shares *next) {
    const struct writing *writing = part->writings[index];
    struct encode_job *job = &staged_jobs(part)[index];
    const struct frame_spec *frame = &writing->frame;
    *job = (struct encode_job){.sampling_x = frame->sampling[0].x,
                               .sampling_y = frame->sampling[0].y,
                               .mcus_across = frame->mcus_across,
                               .mcus = frame->mcus,
                               .mcu_blocks = frame->mcu_blocks};
    memcpy(job->quantizers, frame->quantizers, sizeof job->quantizers);
    size_t pixels_at = part->workspace->offset + place_job(job, part, writing, next);
    own_groups(part, part->layout.patch_owners_at, job->first_patch,
               next->patches - job->first_patch, index);
    if (part->route == JP_ROUTE_GPU) {
        stage_body(part, index, job->coefficients, next);
        job->counts = staged_bodies(part)[index].counts;
    }
    if (writing->image->memory == JP_MEMORY_DEVICE) {
        describe_pixels(job, part->workspace->lane->device, writing->image);
        return JP_OK;
    }
    jp_image copy =
        packed_image(writing->image, JP_MEMORY_DEVICE, part->workspace->data, pixels_at);
    describe_pixels(job, part->workspace->lane->device, &copy);
    return copy_image(part->workspace->lane, writing->image, &copy);
}

static void *source_buffer(const struct encoding_part *part, size_t index) {
    const jp_image *image = part->writings[index]->image;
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

jp_status submit_encoding(struct encoding_part *part) {
    struct shares next = {0};
    for (size_t i = 0; i < part->count; i++) TRY(stage_job(part, i, &next));
    TRY(upload_encoding_jobs(part));
    TRY(launch_transforms(part));
    if (part->route == JP_ROUTE_GPU) return submit_entropy_coding(part);
    size_t at = part->layout.output_at;
    return queue_download(part->workspace->lane, part->workspace->staging + at,
                          part_address(part, at), part->headers_at - at);
}
