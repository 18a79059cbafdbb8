#include "operations/convert_plan.h"

#include <math.h>

#include "image/format.h"

enum { ALPHA = 3 };

/* Each of three outputs from three inputs and a constant, in 8-bit levels. */
struct mixing {
    double rows[3][4];
};

static const struct mixing UNCHANGED = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

struct encoding {
    double red, green, blue; /* their shares of luma */
    double black, luma_scale, chroma_scale;
};

static struct encoding encoding_of(const jp_convert_options *options) {
    static const double RED_AND_BLUE[][2] = {[JP_YUV_BT601] = {0.299, 0.114},
                                             [JP_YUV_BT709] = {0.2126, 0.0722},
                                             [JP_YUV_BT2020] = {0.2627, 0.0593}};
    double red = RED_AND_BLUE[options->matrix][0], blue = RED_AND_BLUE[options->matrix][1];
    if (options->range == JP_YUV_FULL_RANGE)
        return (struct encoding){red, 1 - red - blue, blue, 0, 1, 1};
    return (struct encoding){red, 1 - red - blue, blue, 16, 219.0 / 255, 224.0 / 255};
}

static struct mixing yuv_of_rgb(struct encoding k) {
    double y = k.luma_scale, cb = k.chroma_scale / 2 / (1 - k.blue),
           cr = k.chroma_scale / 2 / (1 - k.red);
    return (struct mixing){{{y * k.red, y * k.green, y * k.blue, k.black},
                            {-cb * k.red, -cb * k.green, cb * (1 - k.blue), 128},
                            {cr * (1 - k.red), -cr * k.green, -cr * k.blue, 128}}};
}

static struct mixing rgb_of_yuv(struct encoding k) {
    double y = 1 / k.luma_scale, cb = 2 * (1 - k.blue) / k.chroma_scale,
           cr = 2 * (1 - k.red) / k.chroma_scale;
    struct mixing mixing = {
        {{y, 0, cr}, {y, -cb * k.blue / k.green, -cr * k.red / k.green}, {y, cb, 0}}};
    for (int i = 0; i < 3; i++)
        mixing.rows[i][3] = -y * k.black - 128 * (mixing.rows[i][1] + mixing.rows[i][2]);
    return mixing;
}

/* Grey is luma at full range. */
static struct mixing mixing_between(enum color_model from, enum color_model to, struct encoding k) {
    if (from == to) return UNCHANGED;
    if (from == MODEL_GRAY && to == MODEL_RGB) return (struct mixing){{{1}, {1}, {1}}};
    if (from == MODEL_GRAY)
        return (struct mixing){{{k.luma_scale, 0, 0, k.black}, {0, 0, 0, 128}, {0, 0, 0, 128}}};
    if (to != MODEL_GRAY) return to == MODEL_YUV ? yuv_of_rgb(k) : rgb_of_yuv(k);
    if (from == MODEL_RGB) return (struct mixing){{{k.red, k.green, k.blue}}};
    return (struct mixing){{{1 / k.luma_scale, 0, 0, -k.black / k.luma_scale}}};
}

static void describe_inputs(struct convert_job *job, const jp_image *from,
                            const uint64_t *offsets) {
    job->input_count = format_of(from->format)->model == MODEL_YUV ? 3 : channel_count(from);
    for (unsigned meaning = 0; meaning < job->input_count; meaning++) {
        struct channel_layout at = channel_layout(from, meaning);
        job->inputs[meaning] = (struct input_channel){offsets[at.plane] + at.first_byte,
                                                      (u32)from->planes[at.plane].pitch, at.step,
                                                      at.subsample_x, at.subsample_y};
    }
}

static struct output_channel mixed_output(const double row[4]) {
    struct output_channel output = {.input = MIXED,
                                    .bias = (i32)lround(ldexp(row[3] + 0.5, MIX_BITS))};
    double size = fabs(row[0]) + fabs(row[1]) + fabs(row[2]) + fabs(row[3]);
    for (unsigned i = 0; i < 3; i++) {
        output.weights[i] = (i32)lround(ldexp(row[i], MIX_BITS));
        if (row[i] == 1 && size == 1) output.input = i;
    }
    return output;
}

static struct output_channel alpha_output(const struct convert_job *job, const jp_image *from) {
    if (job->input_count > ALPHA) return (struct output_channel){.input = ALPHA};
    if (job->from_bytes == 1)
        return (struct output_channel){.input = MIXED, .bias = 255 << MIX_BITS};
    u32 opaque = from->sample == JP_SAMPLE_F32 ? bits_of_float(1) : peak_level(from);
    return (struct output_channel){.input = CONSTANT, .bias = (i32)opaque};
}

struct convert_job plan_conversion(const struct convert_call *call, size_t index,
                                   const uint64_t *from, const uint64_t *to) {
    const jp_image *source = &call->from[index], *target = &call->to[index];
    struct convert_job job = {.width = source->width,
                              .height = source->height,
                              .tiles_across = divide_up(source->width, CONVERT_TILE_WIDTH),
                              .plane_count = plane_count(target),
                              .from_bytes = sample_bytes(source),
                              .to_bytes = sample_bytes(target)};
    describe_inputs(&job, source, from);
    struct mixing mixing =
        mixing_between(format_of(source->format)->model, format_of(target->format)->model,
                       encoding_of(&call->options));
    for (unsigned plane = 0; plane < job.plane_count; plane++) {
        struct plane_shape shape = plane_shape(target, plane);
        unsigned first = first_channel(target, plane);
        job.planes[plane] = (struct output_plane){to[plane],
                                                  (u32)target->planes[plane].pitch,
                                                  shape.width,
                                                  shape.height,
                                                  shape.subsample_x,
                                                  shape.subsample_y,
                                                  first,
                                                  shape.channels,
                                                  0};
        for (unsigned c = first; c < first + shape.channels; c++) {
            unsigned meaning = format_of(target->format)->meanings[c];
            struct channel_layout at = channel_layout(target, meaning);
            struct output_channel *output = &job.outputs[c];
            *output =
                meaning == ALPHA ? alpha_output(&job, source) : mixed_output(mixing.rows[meaning]);
            output->left = (c - first) * job.to_bytes / at.step;
            output->block_x = at.subsample_x, output->block_y = at.subsample_y;
        }
    }
    return job;
}

void fill_level_tables(struct level_tables *tables, const jp_convert_options *options,
                       jp_sample sample) {
    for (unsigned c = 0; c < 4; c++) {
        fill_level_table(tables->of_output[c], sample, options->mean[c], options->deviation[c]);
    }
}
