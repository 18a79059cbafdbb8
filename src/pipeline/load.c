#include "pipeline/load.h"

#include "gpu/resize/resize.h"
#include "image/turn.h"
#include "operations/normalize.h"
#include "operations/slot_plan.h"
#include "pipeline/context.h"
#include "pipeline/decode.h"
#include "pipeline/resize.h"

/* The picture, and a margin on each side. */
enum { RESIZES_PER_SLOT = 5 };

struct load_request {
    struct decode_request decode;
    struct load_call call;
    uint32_t values[3][LEVEL_COUNT];
    /* Areas of one colour are enlargements of a pixel of this: the padding's colour, and a zero. */
    uint8_t swatch[4];
};

struct load_task {
    struct decode_task decode;
    jp_image picture; /* its shape alone */
    struct slot_plan plan;
};

static const struct load_request *request_of(const struct task *task) {
    return (const struct load_request *)task->request;
}

static jp_format decoded_format(const struct load_call *call) {
    const struct format *format = format_of(call->first_slot.format);
    return format->model == MODEL_GRAY ? JP_FORMAT_GRAY
           : has_blue_first(format)    ? JP_FORMAT_BGR
                                       : JP_FORMAT_RGB;
}

/* Only what the filter reads is decoded. */
static jp_status shape_picture(struct decode_task *decode, const jp_source *source) {
    struct load_task *task = (struct load_task *)decode;
    const struct load_call *call = &request_of(&decode->task)->call;
    struct decoding *decoding = &decode->decoding;
    task->picture = (jp_image){.format = decoded_format(call)};
    decoding->image = &task->picture;
    TRY(read_image_header(decode, source, &task->picture));
    bool flip = call->flips && call->flips[index_of(&decode->task)];
    task->plan = plan_slot(&task->picture, &call->first_slot, &call->options, flip);
    jp_rect needed = task->plan.needed;
    needed.x += source->crop.x, needed.y += source->crop.y;
    decoding->crop = stored_rect(needed, decoding->turn, decoding->width, decoding->height);
    task->picture.width = needed.width, task->picture.height = needed.height;
    return JP_OK;
}

static struct resize_task fill_of(jp_image area, jp_plane swatch, size_t byte, jp_format format) {
    jp_image pixel = {.width = 1, .height = 1, .format = format};
    return (struct resize_task){
        .from = packed_image(&pixel, JP_MEMORY_DEVICE, swatch.data, swatch.offset + byte),
        .to = area,
        .x = axis_of_box(1, 0, 1, area.width, JP_FILTER_NEAREST, false),
        .y = axis_of_box(1, 0, 1, area.height, JP_FILTER_NEAREST, false)};
}

static struct resize_task zeros_for(const struct task *task, jp_plane swatch) {
    jp_image slot = slot_of(&request_of(task)->call, index_of(task));
    slot.width = (uint32_t)slot.planes[0].pitch, slot.height *= plane_count(&slot);
    slot.format = JP_FORMAT_GRAY, slot.sample = JP_SAMPLE_U8;
    return fill_of(slot, swatch, 3, JP_FORMAT_GRAY);
}

/* Returns how many there are. */
static size_t resizes_for(const struct load_task *task, const jp_image *picture, jp_plane swatch,
                          struct resize_task *resizes) {
    const struct load_request *request = request_of(&task->decode.task);
    jp_image slot = slot_of(&request->call, index_of(&task->decode.task));
    jp_rect in = task->plan.placed;
    uint32_t right = in.x + in.width, bottom = in.y + in.height;
    const jp_rect margins[] = {{0, 0, slot.width, in.y},
                               {0, bottom, slot.width, slot.height - bottom},
                               {0, in.y, in.x, in.height},
                               {right, in.y, slot.width - right, in.height}};
    size_t count = 1;
    *resizes = (struct resize_task){.from = *picture,
                                    .to = image_part(&slot, in),
                                    .x = task->plan.x,
                                    .y = task->plan.y,
                                    .vertical_first = task->plan.vertical_first};
    for (size_t i = 0; i < COUNT_OF(margins); i++) {
        if (!margins[i].width || !margins[i].height) continue;
        resizes[count++] = fill_of(image_part(&slot, margins[i]), swatch, 0, picture->format);
    }
    for (size_t i = 0; i < count; i++) resizes[i].values = request->values[0];
    return count;
}

/* A file on the cpu route may yet fail in the same part. */
static void add_need(struct decode_task *decode) {
    const struct load_task *task = (struct load_task *)decode;
    struct resize_task resizes[RESIZES_PER_SLOT + 1];
    const jp_result *result = &decode->task.result;
    size_t count = 0, table = table_room_for_data(sizeof request_of(&decode->task)->swatch);
    if (!decode->task.request->context->device) return;
    if (result->status >= 0) {
        jp_image picture = packed_image(&task->picture, JP_MEMORY_DEVICE, NULL, 0);
        count = resizes_for(task, &picture, (jp_plane){0}, resizes);
    }
    if (result->status < 0 || result->route == JP_ROUTE_CPU) {
        resizes[count++] = zeros_for(&decode->task, (jp_plane){0});
    }
    for (size_t i = 0; i < count; i++) {
        table += resize_table_bytes(&resizes[i]);
        decode->task.need.data.device += resize_middle_bytes(&resizes[i]);
    }
    decode->table_bytes = table = round_up(table, ROOM_ALIGNMENT);
    decode->task.need.work = add_rooms(decode->task.need.work, (struct room){table, table});
}

static jp_status place_swatch(struct table *table, const struct load_request *request,
                              jp_plane *swatch) {
    uint32_t at = 0;
    if (!request->decode.request.context->device) {
        *swatch = (jp_plane){.data = (void *)request->swatch};
        return JP_OK;
    }
    TRY(table_add(table, request->swatch, sizeof request->swatch, &at));
    *swatch = (jp_plane){.data = table->memory.data, .offset = table->memory.offset + at};
    return JP_OK;
}

static jp_status fill_slots(struct part *part, size_t canvas_bytes) {
    struct array *resizes = &part->lane.resize_tasks;
    size_t table_bytes = 0, count = 0;
    for (const struct task *task = part->tasks.first; task; task = task->next) {
        table_bytes += ((const struct decode_task *)task)->table_bytes;
    }
    struct table table = table_at_end(&part->workspace, table_bytes);
    const struct load_request *placed = NULL;
    jp_plane swatch = {0}, middles = part->pictures;
    for (const struct task *task = part->tasks.first; task; task = task->next) {
        const struct load_task *own = (const struct load_task *)task;
        if (task->result.status == JP_ERROR_CANCELLED) continue;
        const struct load_request *request = request_of(task);
        if (!placed || request != placed) TRY(place_swatch(&table, request, &swatch));
        placed = request;
        TRY(array_reserve(resizes, count + RESIZES_PER_SLOT, sizeof(struct resize_task)));
        struct resize_task *next = (struct resize_task *)resizes->items + count;
        if (task->result.status < 0) *next = zeros_for(task, swatch);
        count +=
            task->result.status < 0 ? 1 : resizes_for(own, &own->decode.plan.canvas, swatch, next);
    }
    middles.offset += canvas_bytes;
    return run_resizes(part, &table, resizes->items, count, middles);
}

static const struct destination SLOTS = {
    .is_indirect = true, .shape = shape_picture, .add_need = add_need, .deliver = fill_slots};

jp_status start_load(jp_stream *stream, const struct load_call *call, jp_result *results,
                     struct ending ending) {
    const jp_load_options *options = &call->options;
    jp_request *base;
    jp_status status = request_create(stream, sizeof(struct load_request), call->count,
                                      sizeof(struct load_task), ending, &base);
    if (status < 0) return fail_results(results, call->count, status);
    struct load_request *request = (struct load_request *)base;
    request->call = *call;
    for (unsigned c = 0; c < COUNT_OF(options->padding); c++)
        request->swatch[c] = options->padding[c];
    for (unsigned c = 0; c < channel_count(&call->first_slot); c++) {
        fill_level_table(request->values[c], call->first_slot.sample, options->mean[c],
                         options->deviation[c]);
    }
    request->decode.sources = call->sources, request->decode.destination = &SLOTS;
    request->decode.options = (jp_decode_options){.route = options->route,
                                                  .ignore_orientation = options->ignore_orientation,
                                                  .strict = options->strict,
                                                  .codecs = options->codecs,
                                                  .background = options->background};
    return run_decoding(&request->decode, results, ending);
}
