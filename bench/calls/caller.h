/* One thread's arguments for the calls that are timed from C. native.py fills them in, and has a
 * copy of this struct. */
#ifndef BENCH_CALLER_H
#define BENCH_CALLER_H

#include <jetpeg.h>

/* The arrays have `slots` entries. A call takes the next `batch` of them, and goes round. */
typedef struct {
    jp_stream *stream; /* its images and its order serve the peers too */
    size_t slots, batch;
    int variant;           /* a route, a back end, a coding or a filter: the call knows which */
    unsigned host_threads; /* that a peer may use for this caller */
    jp_source *sources;
    jp_image *from, *to;
    jp_image *maps; /* two for each slot */
    jp_file *files;
    jp_result *results;
    jp_request **requests;
    size_t in_work; /* requests that are kept going, or operations that are queued at once */
    void *shared;   /* from the library's `NAME_open`, if it has one */
    void *own;      /* from its `NAME_start`, for its `NAME_stop` */
    size_t next_slot;
} caller;

/* Returns with its work finished, unless `in_work` is set. Negative for the library's errors. */
typedef int timed_call(caller *self, size_t slot);

#define TIMED_CALL(name)                                                                           \
    timed_call name;                                                                               \
    int name(caller *self, size_t slot)

#define CHECK(call)                                                                                \
    do {                                                                                           \
        const int status_ = (call);                                                                \
        if (status_ < 0) return status_;                                                           \
    } while (0)

/* Encoding has these variants, all at 4:2:0. */
enum { STANDARD_TABLES, OPTIMIZED_TABLES, PROGRESSIVE, QUALITY = 90 };

/* A resize's variant is a jp_filter, with this added or not. */
enum { ANTIALIASED = 0x100 };

/* The warps turn a 1080p picture about its centre, and tilt it. */
enum { DEGREES = 30, SHIFT_X = -141, SHIFT_Y = 552, THRESHOLD = 100 };
#define PERSPECTIVE ((const jp_matrix){{{1.1, 0.1, -50}, {0.05, 1.1, -30}, {5e-5, 5e-5, 1}}})

#endif
