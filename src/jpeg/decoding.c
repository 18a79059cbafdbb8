#include "jpeg/decoding.h"

#include "base/error.h"
#include "image/format.h"
#include "image/turn.h"

static jp_status check_decodable(const struct header *header) {
    const jp_info *info = &header->info;
    if (info->color_space == JP_COLOR_UNKNOWN) {
        return FAIL(JP_ERROR_UNSUPPORTED, "images of %u components are not supported",
                    info->components);
    }
    for (unsigned i = 0; i < info->components; i++) {
        if (header->max_sampling_x % info->sampling_x[i] ||
            header->max_sampling_y % info->sampling_y[i]) {
            return FAIL(JP_ERROR_UNSUPPORTED, "fractional sampling ratios are not supported");
        }
    }
    return JP_OK;
}

/* Files that store no Y, Cb and Cr get them at full resolution. */
static void choose_subsampling(const struct decoding *decoding, jp_image *image) {
    struct picture picture = is_jpeg(decoding) ? picture_of(decoding) : (struct picture){0};
    for (unsigned i = 0; i < plane_count(image); i++) {
        jp_rect cell = {0, 0, 1, 1};
        if (picture.conversion == FROM_YCBCR) {
            cell.width = picture.planes[i].step_x, cell.height = picture.planes[i].step_y;
        }
        cell = transposed_if(cell, decoding->turn);
        if (!image->planes[i].subsample_x) image->planes[i].subsample_x = cell.width;
        if (!image->planes[i].subsample_y) image->planes[i].subsample_y = cell.height;
    }
}

jp_status choose_pixels(struct decoding *decoding, const jp_source *source, bool orient,
                        jp_image *image) {
    TRY(check_decodable(&decoding->header));
    const jp_info *info = &decoding->header.info;
    decoding->rewritten = NULL;
    decoding->scale = source->scale ? source->scale : 1;
    if (decoding->scale > 8 || decoding->scale & (decoding->scale - 1)) {
        return FAIL(JP_ERROR_ARGUMENT, "the scale is %u, but must be 1, 2, 4 or 8", source->scale);
    }
    if (decoding->scale > 1 && !is_jpeg(decoding)) {
        return FAIL(JP_ERROR_UNSUPPORTED, "scaling while decoding works only on JPEG files");
    }
    if (decoding->scale > 1 && info->process == JP_PROCESS_LOSSLESS) {
        return FAIL(JP_ERROR_UNSUPPORTED, "lossless files cannot be scaled while decoding");
    }
    decoding->width = divide_up(info->width, decoding->scale);
    decoding->height = divide_up(info->height, decoding->scale);
    if ((unsigned)source->orientation > JP_ORIENT_COUNTER_CLOCKWISE) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not an orientation", (int)source->orientation);
    }
    decoding->turn = turn_of(source->orientation ? source->orientation
                             : orient            ? info->orientation
                                                 : 1);

    jp_rect whole =
        transposed_if((jp_rect){0, 0, decoding->width, decoding->height}, decoding->turn);
    jp_rect crop = source->crop;
    if (!(crop.x | crop.y | crop.width | crop.height)) crop = whole;
    if (!rect_fits(crop, whole.width, whole.height)) {
        return FAIL(JP_ERROR_ARGUMENT, "the crop %ux%u+%u+%u is empty or outside the %ux%u image",
                    crop.width, crop.height, crop.x, crop.y, whole.width, whole.height);
    }
    decoding->crop = stored_rect(crop, decoding->turn, decoding->width, decoding->height);
    image->width = crop.width, image->height = crop.height;
    if (image->format == JP_FORMAT_YUV) choose_subsampling(decoding, image);
    return JP_OK;
}

/* libjpeg-turbo's choice, which the pixels must match. It interpolates only by a factor of two, and
 * neither at an eighth of the size nor across a plane of one or two columns. */
static enum upsampling upsampling_of(const struct component_plane *plane, unsigned scale) {
    if (plane->step_x == 1 && plane->step_y == 1) return UPSAMPLE_NONE;
    if (scale == 8) return UPSAMPLE_REPEAT;
    if (plane->step_x == 1 && plane->step_y == 2) return UPSAMPLE_DOWN;
    if (plane->step_x != 2 || plane->step_y > 2 || plane->width <= 2) return UPSAMPLE_REPEAT;
    return plane->step_y == 1 ? UPSAMPLE_ACROSS : UPSAMPLE_BOTH;
}

struct picture picture_of(const struct decoding *decoding) {
    const struct header *header = &decoding->header;
    static const uint8_t conversions[] = {[JP_COLOR_GRAY] = FROM_GRAY,
                                          [JP_COLOR_YCBCR] = FROM_YCBCR,
                                          [JP_COLOR_RGB] = FROM_RGB,
                                          [JP_COLOR_CMYK] = FROM_CMYK,
                                          [JP_COLOR_YCCK] = FROM_YCCK};
    const jp_info *info = &header->info;
    struct picture picture = {.width = decoding->width,
                              .height = decoding->height,
                              .conversion = conversions[info->color_space],
                              .plane_count = info->components};
    for (unsigned i = 0; i < info->components; i++) {
        struct component_plane *plane = &picture.planes[i];
        plane->step_x = (u8)(header->max_sampling_x / info->sampling_x[i]);
        plane->step_y = (u8)(header->max_sampling_y / info->sampling_y[i]);
        /* When scaling, a larger transform takes the place of upsampling as far as it can. */
        plane->block_size = (u8)(8 / decoding->scale);
        while (plane->block_size < 8 && plane->step_x % 2 == 0 && plane->step_y % 2 == 0) {
            plane->block_size *= 2, plane->step_x /= 2, plane->step_y /= 2;
        }
        plane->width = divide_up(decoding->width, plane->step_x);
        plane->height = divide_up(decoding->height, plane->step_y);
        plane->upsampling = upsampling_of(plane, decoding->scale);
    }
    return picture;
}

struct yuv_source yuv_source_of(const struct decoding *decoding, const struct picture *picture,
                                unsigned plane) {
    struct plane_shape shape = plane_shape(decoding->image, plane);
    jp_rect cell =
        transposed_if((jp_rect){0, 0, shape.subsample_x, shape.subsample_y}, decoding->turn);
    struct yuv_source source = {
        .cells = transposed_if((jp_rect){0, 0, shape.width, shape.height}, decoding->turn),
        .cell_width = cell.width,
        .cell_height = cell.height,
        .first_channel = plane,
        .channels = shape.channels,
        .as_stored = picture->conversion == FROM_YCBCR || picture->conversion == FROM_GRAY,
    };
    source.cells.x = decoding->crop.x / cell.width, source.cells.y = decoding->crop.y / cell.height;
    for (unsigned i = plane; i < plane + shape.channels; i++) {
        source.as_stored &= i < picture->plane_count && picture->planes[i].step_x == cell.width &&
                            picture->planes[i].step_y == cell.height;
    }
    return source;
}
