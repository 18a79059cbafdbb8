#include "cpu/lossless.h"

#include "base/error.h"
#include "cpu/decode.h"
#include "cpu/encode.h"
#include "image/turn.h"
#include "jpeg/lossless.h"
#include "kernels/block_turn.h"

struct rewriting {
    const struct decoding *decoding;
    struct writing *writing;
    jp_result written; /* apart from the decoder's result, which a second attempt may replace */
    j_decompress_ptr decoder;
    jvirt_barray_ptr *source, turned[COMPONENT_SLOTS];
};

static void turn_quantizers(JQUANT_TBL *table, unsigned turn) {
    JQUANT_TBL source = *table;
    for (unsigned i = 0; i < DCTSIZE2; i++) {
        table->quantval[i] = source.quantval[source_index(i, turn)];
    }
}

static void describe_file(j_compress_ptr encoder, const struct rewriting *job) {
    jpeg_copy_critical_parameters(job->decoder, encoder);
    for (int i = 0; i < encoder->num_components; i++) {
        struct sampling own = turned_sampling(job->decoding, (unsigned)i);
        encoder->comp_info[i].h_samp_factor = own.x, encoder->comp_info[i].v_samp_factor = own.y;
    }
    for (unsigned slot = 0; slot < NUM_QUANT_TBLS; slot++) {
        JQUANT_TBL *table = encoder->quant_tbl_ptrs[slot];
        if (table) turn_quantizers(table, job->decoding->turn);
    }
    configure_frame(encoder, &job->writing->frame);
}

static JBLOCKROW row_of(j_compress_ptr encoder, jvirt_barray_ptr array, uint32_t row, bool writes) {
    return *encoder->mem->access_virt_barray((j_common_ptr)encoder, array, row, 1, writes);
}

/* libjpeg-turbo wants rows written in order, so each block is fetched for its new place. */
static void move_blocks(j_compress_ptr encoder, const struct rewriting *job, unsigned component) {
    unsigned turn = job->decoding->turn, back = undoing_turn(turn);
    jp_rect from = blocks_to_move(job->decoding, component), size = transposed_if(from, turn);
    JCOEF signs[DCTSIZE2];
    for (unsigned i = 0; i < DCTSIZE2; i++)
        signs[i] = (JCOEF)turned_sign(source_index(i, turn), turn);
    for (uint32_t y = 0; y < size.height; y++) {
        JBLOCKROW row = row_of(encoder, job->turned[component], y, true);
        for (uint32_t x = 0; x < size.width; x++) {
            struct block_place at =
                turned_place((struct block_place){x, y, size.width, size.height}, back);
            const JCOEF *restrict block =
                row_of(encoder, job->source[component], from.y + at.row, false)[from.x + at.column];
            JCOEF *restrict moved = row[x];
            if (turn & TRANSPOSE) {
#pragma GCC unroll 64
                for (unsigned i = 0; i < DCTSIZE2; i++)
                    moved[i] = block[source_index(i, TRANSPOSE)];
            } else {
                memcpy(moved, block, sizeof(JBLOCK));
            }
            for (unsigned i = 0; i < DCTSIZE2; i++) moved[i] = (JCOEF)(moved[i] * signs[i]);
        }
    }
}

static void write_file(j_compress_ptr encoder, void *argument) {
    struct rewriting *job = argument;
    const struct decoding *decoding = job->decoding;
    unsigned components = decoding->header.info.components;
    describe_file(encoder, job);
    if (!decoding->turn && !decoding->crop.x && !decoding->crop.y) {
        jpeg_write_coefficients(encoder, job->source);
        return;
    }
    for (unsigned i = 0; i < components; i++) {
        jp_rect size = transposed_if(blocks_to_move(decoding, i), decoding->turn);
        struct sampling own = turned_sampling(decoding, i);
        job->turned[i] = encoder->mem->request_virt_barray(
            (j_common_ptr)encoder, JPOOL_IMAGE, TRUE, (JDIMENSION)round_up(size.width, own.x),
            (JDIMENSION)round_up(size.height, own.y), own.y);
    }
    jpeg_write_coefficients(encoder, job->turned);
    for (unsigned i = 0; i < components; i++) move_blocks(encoder, job, i);
}

static void rewrite(j_decompress_ptr decoder, void *argument) {
    struct rewriting *job = argument;
    job->decoder = decoder, job->source = jpeg_read_coefficients(decoder);
    run_turbo_encoder(job->writing, write_file, job, &job->written);
}

void cpu_rewrite(const struct decoding *decoding, struct writing *writing, unsigned max_scans) {
    struct rewriting job = {.decoding = decoding, .writing = writing};
    run_turbo_decoder(&decoding->header, max_scans, rewrite, &job, writing->result);
    if (job.written.status < 0)
        set_result(writing->result, job.written.status, job.written.message);
}
