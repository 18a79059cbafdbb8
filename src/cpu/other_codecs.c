#include "cpu/other_codecs.h"

#include "codecs/codec.h"
#include "codecs/files.h"
#include "cpu/convert.h"
#include "cpu/row_writer.h"
#include "image/format.h"

/* The caller frees its first plane. */
static jp_status allocate_like(const jp_image *like, jp_format format, jp_image *image) {
    jp_image shape = {.width = like->width,
                      .height = like->height,
                      .format = format,
                      .sample = like->sample,
                      .bit_depth = like->bit_depth};
    *image = packed_image(&shape, JP_MEMORY_HOST, malloc(packed_size(&shape)), 0);
    return image->planes[0].data ? JP_OK : NO_ROOM_FOR_PIXELS;
}

static void convert_on_this_thread(const jp_image *from, const jp_image *to) {
    convert_on_cpu(&(struct convert_call){from, to, 1, {0}}, &(struct threads){.size = 1});
}

static jp_status decode_rows(const struct decoding *decoding, const jp_image *image) {
    const struct header *header = &decoding->header;
    struct row_writer writer =
        row_writer_for(decoding, image, malloc(row_scratch_bytes(decoding, image)));
    if (!writer.scratch) return NO_ROOM_FOR_PIXELS;
    jp_status status = JP_OK;
    if (decoding->pixels) {
        writer.sink.put(&writer.sink, rows_of_image(decoding->pixels));
    } else {
        struct view file = {header->reader.data, header->reader.size};
        status = codec_of(header->info.codec)->decode(file, &header->info, &writer.sink);
    }
    free(writer.scratch);
    return status;
}

static jp_status decode_to_yuv(const struct decoding *decoding, const jp_image *image) {
    if (image->sample != JP_SAMPLE_U8 || bit_depth(image) != 8) {
        return FAIL(JP_ERROR_UNSUPPORTED, "YUV output needs 8-bit samples");
    }
    jp_image rgb;
    TRY(allocate_like(image, JP_FORMAT_RGB, &rgb));
    jp_status status = decode_rows(decoding, &rgb);
    if (status >= 0) convert_on_this_thread(&rgb, image);
    free(rgb.planes[0].data);
    return status;
}

void decode_other(const struct decoding *decoding, const jp_image *image) {
    bool is_yuv = format_of(image->format)->model == MODEL_YUV;
    jp_status status = (is_yuv ? decode_to_yuv : decode_rows)(decoding, image);
    if (status != JP_OK) set_result(decoding->result, status, jp_last_error());
}

static jp_status convert_and_write(struct writing *writing, const jp_image *pixels) {
    jp_image converted;
    if (pixels->format == format_to_write(writing)) return write_other_file(writing, pixels);
    TRY(allocate_like(pixels, format_to_write(writing), &converted));
    convert_on_this_thread(pixels, &converted);
    jp_status status = write_other_file(writing, &converted);
    free(converted.planes[0].data);
    return status;
}

void encode_other(struct writing *writing, const jp_image *pixels) {
    jp_status status = convert_and_write(writing, pixels);
    if (status != JP_OK) set_result(writing->result, status, jp_last_error());
}
