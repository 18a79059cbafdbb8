/* Stands between the static library and libjpeg-turbo, by way of the linker's --wrap. */
#include "slow_file.h"

#include <stdatomic.h>
#include <stdio.h>

#include <jpeglib.h>

#include "suite.h"
#include "tally.h"

int real_read_header(j_decompress_ptr decoder, boolean image) __asm__("__real_jpeg_read_header");
int wrapped_read_header(j_decompress_ptr decoder, boolean image) __asm__("__wrap_jpeg_read_header");

static atomic_bool holding;
static tally arrived, let_go;

int wrapped_read_header(j_decompress_ptr decoder, boolean image) {
    int code = real_read_header(decoder, image);
    if (!holding || !decoder->arith_code) return code;
    tally_raise(&arrived);
    if (!tally_await(&let_go, 1, RESCUE_MS)) holding = false;
    return code;
}

void slow_files_hold(void) {
    arrived = TALLY_ZERO;
    let_go = TALLY_ZERO;
    holding = true;
}

void slow_files_await_arrival(void) {
    if (!tally_await(&arrived, 1, RESCUE_MS)) fail_msg("no thread started on the slow file");
}

bool slow_files_let_go(void) {
    bool were_held = atomic_exchange(&holding, false);
    tally_raise(&let_go);
    return were_held;
}
