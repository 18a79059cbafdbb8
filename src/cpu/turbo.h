/* Catches libjpeg-turbo's errors and warnings, which it would print before exiting. */
#ifndef JP_CPU_TURBO_H
#define JP_CPU_TURBO_H

#include <setjmp.h>
#include <stdio.h>

/* The kernels' shared headers use this name too. */
#pragma push_macro("GLOBAL")
#include <jpeglib.h>
#pragma pop_macro("GLOBAL")

#include "jetpeg.h"

#define BUILT_FOR_TURBO_3 (LIBJPEG_TURBO_VERSION_NUMBER >= 3000000)

/* Releases 2 and 3 go by one file name, and the first that a process loads serves all of it. */
#if BUILT_FOR_TURBO_3 && JETPEG_SHARED_LIBJPEG
#pragma weak jpeg12_read_scanlines
#pragma weak jpeg16_read_scanlines
#define RUNS_ON_TURBO_3 (jpeg12_read_scanlines != NULL)
#else
#define RUNS_ON_TURBO_3 BUILT_FOR_TURBO_3
#endif

const char *turbo_version(void);

struct turbo_errors {
    struct jpeg_error_mgr manager;
    jmp_buf escape;     /* the caller sets it; an error lands there */
    jp_result *result;  /* gets the error, or else the first warning */
    bool has_run_out;   /* of the file's bytes */
    bool has_lost_data; /* within a scan */
};

struct jpeg_error_mgr *catch_turbo_errors(struct turbo_errors *errors, jp_result *result);

/* Fails as libjpeg-turbo's own errors do, with jp_last_error() as the reason. */
_Noreturn void abandon(j_common_ptr codec, jp_status status);

#endif
