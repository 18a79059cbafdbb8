/* What the decoding kernels found in an image. */
#ifndef JP_KERNELS_DECODE_VERDICT_H
#define JP_KERNELS_DECODE_VERDICT_H

#include "../portable.h"

/* Any of these keeps the image from being transformed and painted. */
enum trouble {
    TROUBLE_INVALID_CODE = 1,
    TROUBLE_DATA_ENDS = 2,
    TROUBLE_RESTARTS = 4,
    TROUBLE_FILL_BYTES = 8,
    TROUBLE_NO_SYNC = 16, /* no damage: the chunks were not in step within the round limit */
    TROUBLE_ON_HOST = 32  /* set by the host, for an image that has already failed there */
};

/* What changes no pixel. */
enum note {
    NOTE_FEW_STRAY_BYTES = 1, /* follow an interval's last block; libjpeg-turbo may not see them */
    NOTE_STRAY_BYTES = 2,
    /* How the search for a cut went: see refinement.h. */
    NOTE_CUT_FOUND = 4,
    NOTE_CUT_MISSED = 8,
    NOTE_CUT_WRONG = 16
};

/* What a walk has to add to the verdict. */
struct findings {
    u16 trouble, notes;
};

#define NO_MARKER 0xffffffffu

/* One per image. Fields are apart because no kernel may read one that it also writes. */
struct verdict {
    u32 trouble;
    u32 overflow; /* coefficients so large that libjpeg-turbo's result depends on the processor */
    u32 notes;
    u32 marker; /* where the first scan's closing marker has its code, from the scan's start */
};

#endif
