#include "cpu/coefficients.h"

#include <string.h>

#include "base/error.h"
#include "cpu/decode.h"
#include "kernels/zigzag.h"

struct destination {
    const struct coefficient_plane *planes;
    unsigned count, handed_out;
};

/* libjpeg-turbo asks for one array a component, in order. Giving it ours saves it an allocation
 * and us a copy. An array's handle is its table of rows. */
static jvirt_barray_ptr hand_out_plane(j_common_ptr codec, int pool, boolean zeroed,
                                       JDIMENSION columns, JDIMENSION rows, JDIMENSION at_once) {
    struct destination *destination = codec->client_data;
    const struct coefficient_plane *plane = &destination->planes[destination->handed_out];
    (void)zeroed, (void)at_once;
    if (destination->handed_out++ >= destination->count || columns != plane->columns ||
        rows != plane->rows) {
        abandon(codec, FAIL(JP_ERROR_DAMAGED, "the file's headers are ambiguous"));
    }
    JBLOCKARRAY table = codec->mem->alloc_large(codec, pool, rows * sizeof(JBLOCKROW));
    for (size_t row = 0; row < rows; row++) table[row] = (JBLOCKROW)plane->blocks + row * columns;
    memset(plane->blocks, 0, sizeof(JBLOCK) * columns * rows);
    return (jvirt_barray_ptr)table;
}

static JBLOCKARRAY access_rows(j_common_ptr codec, jvirt_barray_ptr array, JDIMENSION first,
                               JDIMENSION count, boolean writable) {
    (void)codec, (void)count, (void)writable;
    return (JBLOCKARRAY)array + first;
}

static void read_into(j_decompress_ptr decoder, void *argument) {
    struct destination *destination = argument;
    decoder->client_data = destination, destination->handed_out = 0;
    decoder->mem->request_virt_barray = hand_out_plane;
    decoder->mem->access_virt_barray = access_rows;
    jpeg_read_coefficients(decoder);
    for (unsigned i = 0; i < destination->count; i++) {
        const JQUANT_TBL *table = decoder->comp_info[i].quant_table; /* null without any scan */
        for (unsigned k = 0; k < DCTSIZE2; k++) {
            destination->planes[i].quantizers[k] = table ? table->quantval[natural_order[k]] : 0;
        }
        for (unsigned k = 1; decoder->progressive_mode && k < SMOOTHED_POSITIONS; k++) {
            if (decoder->coef_bits[i][k] == 0) continue;
            abandon((j_common_ptr)decoder, FAIL(JP_ERROR_UNSUPPORTED, NEEDS_SMOOTHING));
        }
    }
}

void read_coefficients(const struct header *header, const struct coefficient_plane *planes,
                       unsigned max_scans, jp_result *result) {
    struct destination destination = {planes, header->info.components, 0};
    run_turbo_decoder(header, max_scans, read_into, &destination, result);
}
