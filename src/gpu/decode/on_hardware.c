/* The hardware route: NVIDIA's engines write planes, in the workspace. Painting them
 * as usual gives every format, and keeps the caller's stream in order. */
#include "gpu/decode/part.h"

enum { FILES_AT_ONCE = 512 };

struct engine_batch {
    struct hardware_file files[FILES_AT_ONCE];
    size_t indices[FILES_AT_ONCE];
    size_t count;
    bool as_rgb;
};

static struct hardware_file describe(const struct decoding_part *part, const struct plan *plan) {
    const struct header *header = &plan->decoding->header;
    struct hardware_file file = {.data = header->reader.data, .size = header->reader.size};
    for (unsigned i = 0; i < planes_from_hardware(plan); i++) {
        size_t at = part->planes_at + plan->at.plane_bytes + plan->components[i].samples_at;
        file.planes[i] = workspace_address(part->workspace, at).offset;
        file.pitches[i] = plan->picture.planes[i].pitch;
    }
    return file;
}

static void refuse(const struct decoding_part *part, size_t index, jp_status status) {
    set_result(&part->plans[index]->host_result, status, jp_last_error());
    staged_verdicts(part)[index].trouble = TROUBLE_ON_HOST;
}

/* One bad file fails nvJPEG's whole call, so halves are tried until it stands alone. */
static void decode_batch(const struct decoding_part *part, struct hardware *hardware,
                         const struct engine_batch *batch) {
    for (size_t done = 0, size = batch->count; done < batch->count;) {
        size = min_size(size, batch->count - done);
        jp_status status = hardware_decode(hardware, part->workspace->lane, batch->files + done,
                                           size, batch->as_rgb);
        if (status < 0 && size > 1) {
            size /= 2;
            continue;
        }
        if (status < 0) refuse(part, batch->indices[done], status);
        done += size, size *= 2;
    }
}

/* Decodes the part's images that want the batch's kind of planes. */
static void decode_in_batches(const struct decoding_part *part, struct hardware *hardware,
                              struct engine_batch *batch) {
    for (size_t i = 0; i < part->count;) {
        for (batch->count = 0; i < part->count && batch->count < FILES_AT_ONCE; i++) {
            if (has_rgb_from_hardware(part->plans[i]) != batch->as_rgb) continue;
            struct hardware_file file = describe(part, part->plans[i]);
            jp_status status = hardware_check(hardware, &file);
            if (status < 0) {
                refuse(part, i, status);
                continue;
            }
            batch->files[batch->count] = file;
            batch->indices[batch->count++] = i;
        }
        decode_batch(part, hardware, batch);
    }
}

jp_status decode_on_hardware(const struct decoding_part *part, struct hardware *hardware) {
    struct engine_batch *batch = malloc(sizeof *batch);
    if (!batch) return FAIL(JP_ERROR_MEMORY, "no host memory for the hardware route");
    batch->as_rgb = true;
    decode_in_batches(part, hardware, batch);
    batch->as_rgb = false;
    decode_in_batches(part, hardware, batch);
    free(batch);
    return JP_OK;
}
