/* A load is a request to decode whose destination is the views. Each source's picture is decoded
 * into the part's lease. The stages of all the part's views are then sorted by wave, so that like
 * stages share a launch while each view's own keep their order. */
#include "pipeline/load.h"

#include "cpu/passes.h"
#include "gpu/passes.h"
#include "gpu/resize/resize.h"
#include "image/format.h"
#include "image/turn.h"
#include "operations/normalize.h"
#include "operations/slot_plan.h"
#include "operations/thumbnail_plan.h"
#include "operations/view_plan.h"
#include "pipeline/context.h"
#include "pipeline/decode.h"
#include "pipeline/resize.h"

enum { FLOAT_SAMPLES = JP_SAMPLE_BF16 - JP_SAMPLE_F32 + 1 };

struct load_request {
    struct decode_request decode;
    struct load_call call;
    uint32_t values[FLOAT_SAMPLES][3][LEVEL_COUNT]; /* by the options, as far as views use them */
};

struct load_task {
    struct decode_task decode;
    jp_image picture; /* its shape alone */
    size_t first_view, view_count;
    struct view_plan plan;
    jp_plane scratch; /* during a part */
};

/* A stage among those of a part. A view of a file that has failed has none, and is blanked. */
struct entry {
    const struct load_task *task;
    const struct stage *stage;
    unsigned wave, view;
    bool is_last;
};

static const struct load_request *request_of(const struct load_task *task) {
    return (const struct load_request *)task->decode.task.request;
}

static jp_view own_view(const struct load_task *task, size_t view) {
    return view_at(&request_of(task)->call, task->first_view + view);
}

/* ---- Planning ---- */

static jp_format decoded_format(const struct load_call *call) {
    const struct format *format = format_of(call->views ? JP_FORMAT_RGB : call->tensor.format);
    return format->model == MODEL_GRAY ? JP_FORMAT_GRAY
           : has_blue_first(format)    ? JP_FORMAT_BGR
                                       : JP_FORMAT_RGB;
}

static jp_status plan_views(struct load_task *task) {
    const struct load_call *call = &request_of(task)->call;
    struct view_rules rules = {&task->picture, &call->options,
                               task->decode.task.request->context->max_pixels};
    for (size_t i = 0; i < task->view_count; i++) {
        jp_view view = own_view(task, i);
        jp_step steps[SLOT_STEPS];
        if (!call->views) {
            bool flip = call->flips && call->flips[view.source];
            view.step_count = plan_slot(&task->picture, &view.to, &call->options, flip, steps);
            view.steps = steps;
            if (greater(steps[0].width, steps[0].height) == TOO_LONG)
                return FAIL(JP_ERROR_LIMIT, "the resized picture would have a side of 2^32 pixels");
            rules.max_pixels = UINT64_MAX; /* nothing on the way is larger than the slot */
        }
        TRY(plan_view(&task->plan, &view, &rules));
    }
    return JP_OK;
}

/* The source's crop becomes the scaled pixels that cover it. */
static jp_status shrink_on_load(struct load_task *task, jp_source *source) {
    const struct load_call *call = &request_of(task)->call;
    const jp_info *info = &task->decode.decoding.header.info;
    jp_step steps[SLOT_STEPS];
    plan_slot(&task->picture, &call->tensor, &call->options, false, steps);
    source->scale = scale_on_load(info, (double)task->picture.width / steps[0].width,
                                  (double)task->picture.height / steps[0].height);
    if (source->scale == 1) return JP_OK;
    jp_rect crop = source->crop;
    if (crop.width) {
        uint32_t x = crop.x / source->scale, y = crop.y / source->scale;
        source->crop = (jp_rect){x, y, divide_up(crop.x + crop.width, source->scale) - x,
                                 divide_up(crop.y + crop.height, source->scale) - y};
    }
    return read_image_header(&task->decode, source, &task->picture);
}

/* Only what the first stages read is decoded. */
static jp_status shape_picture(struct decode_task *decode, const jp_source *given) {
    struct load_task *task = (struct load_task *)decode;
    const struct load_call *call = &request_of(task)->call;
    jp_source source = *given;
    struct decoding *decoding = &decode->decoding;
    task->picture = (jp_image){.format = decoded_format(call)};
    decoding->image = &task->picture;
    TRY(read_image_header(decode, &source, &task->picture));
    if (call->options.shrink_on_load && !call->views && source.scale <= 1)
        TRY(shrink_on_load(task, &source));
    TRY(plan_views(task));
    jp_rect needed = task->plan.needed;
    needed.x += source.crop.x, needed.y += source.crop.y;
    decoding->crop = stored_rect(needed, decoding->turn, decoding->width, decoding->height);
    task->picture.width = needed.width, task->picture.height = needed.height;
    return JP_OK;
}

/* ---- Giving stages their memory ---- */

static jp_image scratch_image(const struct load_task *task, struct spot spot, uint32_t height) {
    jp_image shape = {.width = spot.width,
                      .height = height,
                      .format = spot.channels == 1 ? JP_FORMAT_GRAY : JP_FORMAT_RGB,
                      .sample = spot.sample_bytes == 1 ? JP_SAMPLE_U8 : JP_SAMPLE_U16};
    return packed_image(&shape, JP_MEMORY_DEVICE, task->scratch.data,
                        task->scratch.offset + spot.offset);
}

static jp_image source_of(const struct load_task *task, const struct stage *stage,
                          const jp_image *canvas) {
    jp_rect window = stage->window;
    if (stage->from.place == IN_PICTURE) {
        window.x -= task->plan.needed.x, window.y -= task->plan.needed.y;
        return image_part(canvas, window);
    }
    jp_image whole = scratch_image(task, stage->from, window.y + window.height);
    return image_part(&whole, window);
}

static const uint32_t *values_for(const struct load_task *task, const jp_view *view) {
    if (view->to.sample == JP_SAMPLE_U8) return NULL;
    return view->levels ? view->levels
                        : request_of(task)->values[view->to.sample - JP_SAMPLE_F32][0];
}

static struct resize_task resize_of(const struct load_task *task, const struct stage *stage,
                                    const jp_image *canvas) {
    jp_view view = own_view(task, stage->view);
    bool is_last = stage->to.place == IN_TENSOR;
    return (struct resize_task){.from = source_of(task, stage, canvas),
                                .to = is_last
                                          ? image_of_tensor(&view.to)
                                          : scratch_image(task, stage->to, stage->resize.y.count),
                                .x = stage->resize.x,
                                .y = stage->resize.y,
                                .vertical_first = stage->resize.vertical_first,
                                .values = is_last ? values_for(task, &view) : NULL};
}

/* Without its addresses. */
static struct pass pass_of(const struct load_task *task, const struct stage *stage) {
    const uint32_t *words = task->plan.words.array.items;
    struct pass pass = {.job = stage->job,
                        .data = stage->words ? words + stage->first_word : NULL,
                        .data_words = stage->words,
                        .wave = stage->wave};
    if (stage->to.place != IN_TENSOR) return pass;
    jp_view view = own_view(task, stage->view);
    pass.values = values_for(task, &view), pass.job.has_values = pass.values != NULL;
    pass.noise = stage->has_noise ? noise_table(view.to.sample) : NULL;
    return pass;
}

static struct pass placed_pass(const struct device *device, const struct entry *entry) {
    const struct load_task *task = entry->task;
    const struct stage *stage = entry->stage;
    jp_view view = own_view(task, entry->view);
    jp_image slot = image_of_tensor(&view.to);
    struct address to = plane_address(device, slot.planes);
    struct pass pass = {.wave = entry->wave, .source = to.buffer};
    if (stage) {
        jp_image source = source_of(task, stage, &task->decode.plan.canvas);
        struct address from = plane_address(device, source.planes);
        struct address scratch = plane_address(device, &task->scratch);
        pass = pass_of(task, stage);
        pass.source = from.buffer, pass.job.from = from.offset;
        pass.job.from_pitch = (uint32_t)source.planes[0].pitch;
        pass.job.measures = scratch.offset + stage->measures;
        if (!entry->is_last)
            to = (struct address){scratch.buffer, scratch.offset + stage->to.offset};
    } else {
        pass.job = blank_job(&slot, view.patches);
    }
    pass.target = to.buffer, pass.job.to = to.offset;
    return pass;
}

/* A file on the cpu route may yet fail in the same part. */
static void add_need(struct decode_task *decode) {
    const struct load_task *task = (struct load_task *)decode;
    const jp_result *result = &decode->task.result;
    struct need *need = &decode->task.need;
    bool has_failed = result->status < 0;
    if (!has_failed) need->data.device += task->plan.scratch_bytes;
    if (!decode->task.request->context->device) return;
    size_t table =
        has_failed || result->route == JP_ROUTE_CPU ? table_room_for_jobs(task->view_count) : 0;
    for (size_t i = 0; !has_failed && i < task->plan.stage_count; i++) {
        const struct stage *stage = stage_at(&task->plan, i);
        if (kind_of(stage) == STAGE_RESIZE) {
            jp_image canvas = packed_image(&task->picture, JP_MEMORY_DEVICE, NULL, 0);
            struct resize_task resize = resize_of(task, stage, &canvas);
            table += resize_table_bytes(&resize);
            need->data.device += resize_middle_bytes(&resize);
        } else {
            struct pass pass = pass_of(task, stage);
            table += pass_table_bytes(&pass);
        }
    }
    decode->table_bytes = table = round_up(table, ROOM_ALIGNMENT);
    need->work = add_rooms(need->work, (struct room){table, table});
}

/* ---- Running a part's stages ---- */

static jp_status list_stages(const struct load_task *task, struct array *list, size_t *count) {
    bool has_failed = task->decode.task.result.status < 0;
    size_t own = has_failed ? task->view_count : task->plan.stage_count;
    TRY(array_reserve(list, *count + own, sizeof(struct entry)));
    for (unsigned i = 0; i < own; i++) {
        const struct stage *stage = has_failed ? NULL : stage_at(&task->plan, i);
        ((struct entry *)list->items)[(*count)++] =
            stage ? (struct entry){task, stage, stage->wave, stage->view,
                                   stage->to.place == IN_TENSOR}
                  : (struct entry){task, NULL, STAGE_PASS, i, true};
    }
    return JP_OK;
}

/* Within a wave, stages that are likely to write one buffer come together, and so share a launch
 * and a table of values. */
static int compare_entries(const void *first, const void *second) {
    const struct entry *a = first, *b = second;
    if (a->wave != b->wave) return a->wave < b->wave ? -1 : 1;
    if (a->is_last != b->is_last) return a->is_last - b->is_last;
    if (a->view != b->view) return a->view < b->view ? -1 : 1;
    return ((uintptr_t)a->task > (uintptr_t)b->task) - ((uintptr_t)a->task < (uintptr_t)b->task);
}

static jp_status run_resizing_wave(struct part *part, struct table *table,
                                   const struct entry *entries, size_t count, jp_plane middles) {
    TRY(array_reserve(&part->lane.resize_tasks, count, sizeof(struct resize_task)));
    struct resize_task *resizes = part->lane.resize_tasks.items;
    for (size_t i = 0; i < count; i++) {
        const struct load_task *task = entries[i].task;
        resizes[i] = resize_of(task, entries[i].stage, &task->decode.plan.canvas);
    }
    return run_resizes(part, table, resizes, count, middles);
}

static jp_status run_passes(struct part *part, struct table *table, const struct entry *entries,
                            size_t count) {
    jp_context *context = part->context;
    TRY(array_reserve(&part->lane.passes, count, sizeof(struct pass)));
    struct pass *passes = part->lane.passes.items;
    for (size_t i = 0; i < count; i++) passes[i] = placed_pass(context->device, &entries[i]);
    if (context->device) return gpu_passes(table, passes, count);
    cpu_passes(&context->threads, passes, count);
    return JP_OK;
}

static bool resizes(const struct entry *entry) {
    return entry->wave % STAGE_KINDS == STAGE_RESIZE;
}

/* Passes of several waves go together, and so share an upload. */
static jp_status run_stages(struct part *part, struct table *table, size_t count,
                            jp_plane middles) {
    struct entry *entries = part->lane.stages.items;
    if (count) qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct entry *lead = &entries[first];
        while (end < count &&
               (resizes(lead) ? entries[end].wave == lead->wave : !resizes(&entries[end]))) {
            end++;
        }
        TRY(resizes(lead) ? run_resizing_wave(part, table, lead, end - first, middles)
                          : run_passes(part, table, lead, end - first));
    }
    return JP_OK;
}

/* The part's pictures are the canvases, each task's scratch, and the middles of resizes. */
static jp_status fill_views(struct part *part, size_t canvas_bytes) {
    size_t table_bytes = 0, count = 0;
    jp_plane rest = part->pictures;
    rest.offset += canvas_bytes;
    for (struct task *task = part->tasks.first; task; task = task->next) {
        struct load_task *own = (struct load_task *)task;
        table_bytes += own->decode.table_bytes;
        if (task->result.status == JP_ERROR_CANCELLED) continue;
        own->scratch = rest;
        if (task->result.status >= 0) rest.offset += own->plan.scratch_bytes;
        TRY(list_stages(own, &part->lane.stages, &count));
    }
    struct table table = table_at_end(&part->workspace, table_bytes);
    return run_stages(part, &table, count, rest);
}

/* ---- The request ---- */

static void release(struct decode_task *task) {
    view_plan_free(&((struct load_task *)task)->plan);
}

static const struct destination VIEWS = {.is_indirect = true,
                                         .shape = shape_picture,
                                         .add_need = add_need,
                                         .deliver = fill_views,
                                         .release = release};

static void share_out_views(struct load_request *request) {
    const struct load_call *call = &request->call;
    bool has_values[FLOAT_SAMPLES] = {false};
    for (size_t i = 0; i < call->view_count; i++) {
        jp_view view = view_at(call, i);
        struct load_task *task = task_at(&request->decode.request, view.source);
        if (!i || !call->views || call->views[i - 1].source != view.source) {
            task->first_view = i, task->view_count = 0;
            task->plan = (struct view_plan){0}, task->scratch = (jp_plane){0};
        }
        task->view_count++;
        if (view.levels || view.to.sample == JP_SAMPLE_U8) continue;
        unsigned sample = view.to.sample - JP_SAMPLE_F32;
        for (unsigned c = 0; c < 3 && !has_values[sample]; c++) {
            fill_level_table(request->values[sample][c], view.to.sample, call->options.mean[c],
                             call->options.deviation[c]);
        }
        has_values[sample] = true;
    }
}

jp_status start_load(jp_stream *stream, const struct load_call *call, jp_result *results,
                     struct ending ending) {
    const jp_load_options *options = &call->options;
    jp_request *base;
    jp_status status = request_create(stream, sizeof(struct load_request), call->count,
                                      sizeof(struct load_task), ending, &base);
    if (status < 0) return fail_results(results, call->count, status);
    struct load_request *request = (struct load_request *)base;
    request->call = *call;
    share_out_views(request);
    request->decode.sources = call->sources, request->decode.destination = &VIEWS;
    request->decode.options = (jp_decode_options){.route = options->route,
                                                  .ignore_orientation = options->ignore_orientation,
                                                  .strict = options->strict,
                                                  .codecs = options->codecs,
                                                  .background = options->background,
                                                  .color = options->color};
    return run_decoding(&request->decode, results, ending);
}
