/* Sources go through probing, decoding, resizing, padding and encoding in rounds, whose pictures
 * fit the budget. */
#include <math.h>

#include "api/thumbnail.h"
#include "codecs/codec.h"
#include "image/format.h"
#include "operations/thumbnail_plan.h"
#include "pipeline/sources.h"

enum { MOST_IN_ROUND = 256 };

/* On the CPU, more pictures than keep the threads busy would only take memory. */
static const size_t BYTES_PER_THREAD = 8 * MIB;

static const jp_background WHITE = {true, 255, 255, 255};

/* Sources that are probed together, and then go through as many rounds as their pictures need. A
 * place is an index among them. */
struct window {
    const struct thumbnail_call *call;
    size_t first, count;
    jp_result *results; /* the caller's, from `first` on */
    jp_info infos[MOST_IN_ROUND];

    /* One entry for each source of the round that is still well. */
    size_t taken;
    size_t places[MOST_IN_ROUND]; /* in the window */
    jp_source sources[MOST_IN_ROUND];
    jp_image pictures[MOST_IN_ROUND], resized[MOST_IN_ROUND], padded[MOST_IN_ROUND];
    jp_result outcomes[MOST_IN_ROUND];
    jp_resize_geometry geometry[MOST_IN_ROUND];
    jp_matrix shifts[MOST_IN_ROUND];
    jp_encoding encodings[MOST_IN_ROUND];
    jp_file files[MOST_IN_ROUND];
    void *own_headers[MOST_IN_ROUND]; /* of paths, which lend their metadata */
};

static bool holds_alpha(const struct thumbnail_call *call) {
    return codec_of(call->encoding.codec)->info.holds_alpha && !call->options.background.enabled;
}

static jp_background background_of(const struct thumbnail_call *call) {
    return call->options.background.enabled ? call->options.background : WHITE;
}

static jp_decode_options decode_options_of(const struct thumbnail_call *call) {
    const jp_thumbnail_options *options = &call->options;
    return (jp_decode_options){
        .struct_size = sizeof(jp_decode_options),
        .route = options->route,
        .ignore_orientation = options->ignore_orientation,
        .strict = options->strict,
        .color = options->keep & JP_METADATA_ICC ? JP_COLORS_STORED : JP_COLORS_SRGB,
        .codecs = options->codecs,
        .background = holds_alpha(call) ? (jp_background){0} : background_of(call)};
}

/* ---- Planning ---- */

static jp_orientation orientation_at(const struct window *window, size_t place) {
    const jp_source *source = &window->call->sources[window->first + place];
    if (source->orientation) return source->orientation;
    return window->call->options.ignore_orientation ? JP_ORIENT_COPY
                                                    : window->infos[place].orientation;
}

static jp_rect upright_area(const struct window *window, size_t place) {
    const jp_info *info = &window->infos[place];
    return orientation_at(window, place) < JP_ORIENT_TRANSPOSE
               ? (jp_rect){0, 0, info->width, info->height}
               : (jp_rect){0, 0, info->height, info->width};
}

static struct thumbnail_plan plan_at(const struct window *window, size_t place, size_t size,
                                     uint32_t scale) {
    const struct thumbnail_call *call = window->call;
    jp_rect area = upright_area(window, place);
    struct thumbnail_plan plan =
        plan_thumbnail(area.width, area.height, &call->sizes[size], call->options.enlarge);
    scale_box(plan.box, area.width, area.height, orientation_at(window, place), scale);
    return plan;
}

static double shrinking_of(const struct thumbnail_plan *plan, bool down) {
    return (plan->box[2 + down] - plan->box[down]) /
           (down ? plan->placed.height : plan->placed.width);
}

/* What the filter reads for any of the sizes. */
static jp_rect needed_area(const struct window *window, size_t place, uint32_t scale) {
    enum { WIDEST_RADIUS = 3 };
    jp_rect area = upright_area(window, place);
    double low[] = {INFINITY, INFINITY}, high[] = {0, 0};
    for (size_t i = 0; i < 2 * window->call->size_count; i++) {
        struct thumbnail_plan plan = plan_at(window, place, i / 2, scale);
        size_t axis = i % 2;
        double margin = WIDEST_RADIUS * fmax(shrinking_of(&plan, axis), 1) + 1;
        double end = divide_up(axis ? area.height : area.width, scale);
        low[axis] = fmin(low[axis], fmax(floor(plan.box[axis] - margin), 0));
        high[axis] = fmax(high[axis], fmin(ceil(plan.box[2 + axis] + margin), end));
    }
    return (jp_rect){(uint32_t)low[0], (uint32_t)low[1], (uint32_t)(high[0] - low[0]),
                     (uint32_t)(high[1] - low[1])};
}

static jp_format format_at(const struct window *window, size_t place) {
    const jp_info *info = &window->infos[place];
    jp_background behind = background_of(window->call);
    if (info->has_alpha && holds_alpha(window->call)) return JP_FORMAT_RGBA;
    bool is_tinted = behind.red != behind.green || behind.red != behind.blue;
    return info->color_space == JP_COLOR_GRAY && !is_tinted ? JP_FORMAT_GRAY : JP_FORMAT_RGB;
}

/* Fills in the round's next entry, and gives the memory that it takes. */
static jp_status plan_source(struct window *window, size_t place, size_t *bytes) {
    const struct thumbnail_call *call = window->call;
    const jp_context *context = call->stream->context;
    jp_source source = call->sources[window->first + place];
    if (source.scale > 1 || source.crop.width ||
        (unsigned)source.orientation > JP_ORIENT_COUNTER_CLOCKWISE) {
        return FAIL(JP_ERROR_ARGUMENT,
                    "a thumbnail's source has a scale, a crop or a wrong orientation");
    }
    TRY(check_pixel_limit(context, window->infos[place].width, window->infos[place].height));
    size_t largest = 0;
    source.scale = call->options.no_shrink_on_load ? 1 : UINT32_MAX;
    for (size_t size = 0; size < call->size_count; size++) {
        struct thumbnail_plan plan = plan_at(window, place, size, 1);
        TRY(check_pixel_limit(context, plan.width, plan.height));
        largest = max_size(largest, (size_t)plan.width * plan.height);
        source.scale =
            lesser(source.scale, scale_on_load(&window->infos[place], shrinking_of(&plan, false),
                                               shrinking_of(&plan, true)));
    }
    source.crop = needed_area(window, place, source.scale);
    jp_image picture = {.format = format_at(window, place)};
    *bytes =
        channel_count(&picture) * ((size_t)source.crop.width * source.crop.height + 2 * largest);
    window->places[window->taken] = place, window->sources[window->taken] = source;
    window->pictures[window->taken] = picture;
    return JP_OK;
}

/* Returns the place after the round's last source. On the CPU a round that has bytes enough ends at
 * a multiple of the threads, so that each has as many pictures. */
static size_t plan_round(struct window *window, size_t place) {
    const jp_context *context = window->call->stream->context;
    size_t threads = context->threads.size, total = 0, bytes = 0;
    for (window->taken = 0; place < window->count; place++) {
        if (window->results[place].status < 0) continue;
        jp_status status = plan_source(window, place, &bytes);
        if (status < 0) {
            set_result(&window->results[place], status, jp_last_error());
            continue;
        }
        total += bytes;
        bool is_enough =
            !context->device && window->taken % threads == 0 && total > threads * BYTES_PER_THREAD;
        if (window->taken && (is_enough || total > context->memory_budget)) break;
        window->taken++;
    }
    return place;
}

/* ---- A round ---- */

static jp_file *files_at(const struct window *window, size_t place) {
    return &window->call->files[(window->first + place) * window->call->size_count];
}

/* Sources that have failed leave the round. */
static void drop_failures(struct window *window) {
    size_t kept = 0;
    for (size_t i = 0; i < window->taken; i++) {
        if (window->results[window->places[i]].status < 0) {
            jp_image_free(&window->pictures[i]);
            continue;
        }
        window->places[kept] = window->places[i], window->sources[kept] = window->sources[i];
        window->pictures[kept++] = window->pictures[i];
    }
    window->taken = kept;
}

static void decode_round(struct window *window) {
    jp_decode_options options = decode_options_of(window->call);
    jp_decode(window->call->stream, window->sources, window->pictures, window->outcomes,
              window->taken, &options);
    for (size_t i = 0; i < window->taken; i++)
        window->results[window->places[i]] = window->outcomes[i];
    drop_failures(window);
}

static jp_status resize_round(struct window *window, size_t size) {
    const struct thumbnail_call *call = window->call;
    for (size_t i = 0; i < window->taken; i++) {
        const jp_source *source = &window->sources[i];
        struct thumbnail_plan plan = plan_at(window, window->places[i], size, source->scale);
        window->geometry[i] = (jp_resize_geometry){0};
        for (unsigned k = 0; k < 4; k++)
            window->geometry[i].box[k] =
                (float)(plan.box[k] - (k % 2 ? source->crop.y : source->crop.x));
        window->resized[i] =
            (jp_image){plan.placed.width, plan.placed.height, .format = window->pictures[i].format};
        TRY(jp_image_alloc(call->stream, &window->resized[i]));
    }
    jp_resize_options options = {.struct_size = sizeof options, .filter = call->options.filter};
    return jp_resize(call->stream, window->pictures, window->resized, window->geometry,
                     window->taken, &options);
}

/* A picture with alpha gets transparent margins. */
static jp_status pad_round(struct window *window, size_t size) {
    const struct thumbnail_call *call = window->call;
    for (size_t i = 0; i < window->taken; i++) {
        struct thumbnail_plan plan = plan_at(window, window->places[i], size, 1);
        window->shifts[i] = jp_rotation(0, plan.placed.x, plan.placed.y);
        window->padded[i] =
            (jp_image){plan.width, plan.height, .format = window->pictures[i].format};
        TRY(jp_image_alloc(call->stream, &window->padded[i]));
    }
    jp_background behind = background_of(call);
    jp_warp_options options = {.struct_size = sizeof options,
                               .filter = JP_FILTER_NEAREST,
                               .border_value = {behind.red, behind.green, behind.blue}};
    return jp_warp(call->stream, window->resized, window->padded, window->shifts, window->taken,
                   &options);
}

static jp_encoding encoding_at(struct window *window, size_t i, const jp_thumbnail_size *size) {
    const struct thumbnail_call *call = window->call;
    jp_encoding encoding = call->encoding;
    jp_source start = {0};
    if (call->options.keep)
        read_source_start(&window->sources[i], call->options.codecs, &start,
                          &window->own_headers[i]);
    encoding.metadata_from = start.data, encoding.metadata_from_size = start.data ? start.size : 0;
    encoding.strip = JP_METADATA_ALL & ~call->options.keep;
    encoding.keep_orientation = call->options.ignore_orientation && !window->sources[i].orientation;
    encoding.reframed = size->mode != JP_THUMBNAIL_FIT, encoding.quarter_turned = false;
    return encoding;
}

static void encode_round(struct window *window, size_t size, const jp_image *images) {
    const struct thumbnail_call *call = window->call;
    for (size_t i = 0; i < window->taken; i++) {
        window->encodings[i] = encoding_at(window, i, &call->sizes[size]);
        window->files[i] = (jp_file){.memory = JP_MEMORY_HOST};
    }
    jp_route route = call->options.route;
    jp_encode_options options = {sizeof options,
                                 .route = route == JP_ROUTE_HARDWARE ? JP_ROUTE_AUTO : route};
    jp_encode(call->stream, images, window->files, window->encodings, window->outcomes,
              window->taken, &options);
    for (size_t i = 0; i < window->taken; i++) {
        jp_result *result = &window->results[window->places[i]], *outcome = &window->outcomes[i];
        files_at(window, window->places[i])[size] = window->files[i];
        if (outcome->status < 0 || (outcome->status && !result->status))
            set_result(result, outcome->status, outcome->message);
        free(window->own_headers[i]);
        window->own_headers[i] = NULL;
    }
}

static void make_size(struct window *window, size_t size) {
    bool pads = window->call->sizes[size].mode == JP_THUMBNAIL_PAD;
    jp_status status = resize_round(window, size);
    if (status >= 0 && pads) status = pad_round(window, size);
    if (status >= 0) encode_round(window, size, pads ? window->padded : window->resized);
    for (size_t i = 0; i < window->taken; i++) {
        if (status < 0) set_result(&window->results[window->places[i]], status, jp_last_error());
        jp_image_free(&window->resized[i]);
        jp_image_free(&window->padded[i]);
    }
    drop_failures(window);
}

static void run_round(struct window *window) {
    const struct thumbnail_call *call = window->call;
    if (call->cancelled && *call->cancelled) {
        for (size_t i = 0; i < window->taken; i++)
            set_result(&window->results[window->places[i]], JP_ERROR_CANCELLED,
                       "the request was cancelled");
        return;
    }
    decode_round(window);
    for (size_t size = 0; size < call->size_count && window->taken; size++) make_size(window, size);
    for (size_t i = 0; i < window->taken; i++) jp_image_free(&window->pictures[i]);
}

static void run_window(struct window *window) {
    const struct thumbnail_call *call = window->call;
    jp_decode_options options = decode_options_of(call);
    window->results = call->results + window->first;
    window->count = min_size(call->count - window->first, MOST_IN_ROUND);
    jp_probe_sources(call->stream->context, call->sources + window->first, window->infos, NULL,
                     window->results, window->count, &options);
    for (size_t place = 0; place < window->count;) {
        place = plan_round(window, place);
        if (window->taken) run_round(window);
    }
    for (size_t i = 0; i < window->count * call->size_count; i++) {
        if (window->results[i / call->size_count].status < 0) jp_file_free(&files_at(window, 0)[i]);
    }
}

jp_status make_thumbnails(const struct thumbnail_call *call) {
    for (size_t i = 0; i < call->count * call->size_count; i++) call->files[i] = (jp_file){0};
    struct window *window = calloc(1, sizeof *window);
    if (!window)
        return fail_results(call->results, call->count,
                            FAIL(JP_ERROR_MEMORY, "no host memory for thumbnails"));
    for (window->call = call; window->first < call->count; window->first += window->count)
        run_window(window);
    free(window);
    return first_failure(call->results, call->count, "image");
}
