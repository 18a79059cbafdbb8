/* One call on specimens, blocking or submitted, and the check of all that it wrote. Only the
 * functions named assert_* end a test, so any thread may use the others. */
#ifndef TESTS_CALL_H
#define TESTS_CALL_H

#include "specimen.h"
#include "suite.h"
#include "tally.h"

/* The kinds before CALL_RESIZE can be submitted. The last two need specimens that have pixels. */
typedef enum call_kind { CALL_DECODE, CALL_LOAD, CALL_ENCODE, CALL_RESIZE } call_kind;

enum { MAX_CALL_IMAGES = 64, UNWRITTEN_BYTE = 0xEE };

typedef struct call {
    call_kind kind;
    jp_stream *stream;
    jp_route route;   /* asked for, and expected unless it is `auto` */
    jp_memory memory; /* of decoded images and encoded files */
    bool allocates;   /* the library allocates the decoded images, as it always does files */
    bool may_be_cancelled, may_lack_memory;

    size_t count;
    const specimen *specimens[MAX_CALL_IMAGES];
    jp_source sources[MAX_CALL_IMAGES];
    jp_image inputs[MAX_CALL_IMAGES], outputs[MAX_CALL_IMAGES];
    jp_file files[MAX_CALL_IMAGES];
    jp_result results[MAX_CALL_IMAGES]; /* all UNWRITTEN_BYTE at first */
    jp_image canvas;                    /* the caller's outputs, one below the other */
    jp_image witness;                   /* see call_queue_witness */
    bool witnessed;

    jp_status status;
    jp_request *request;
    pthread_t thread;
    bool has_thread;
    tally ended; /* by a notification, or by the return of a call on its own thread */
    char fault[400];
} call;

/* A call without images, on the device's stream and its own route. */
call *call_create(const device *dev, call_kind kind);
void call_add(call *work, const specimen *item);

/* Gives the call its memory. This waits for the stream. */
void call_prepare(call *work);

/* All three steps, for `count` images that go round the specimens. */
call *call_of(const device *dev, call_kind kind, const specimen *items, size_t item_count,
              size_t count);

/* Queues a reader of the caller's outputs, which must find them untouched. */
void call_queue_witness(call *work, jp_stream *stream);

/* Three ways to make the call. A null completion stands for one that raises `ended`. */
jp_status call_run(call *work);
jp_status call_submit(call *work, const jp_completion *completion);
void call_run_on_thread(call *work);

/* Waits for the end of a call that was made in any of those ways. Returns null if its status, its
 * results and every byte of its outputs are right, and else says what is wrong. */
const char *call_fault(call *work);

size_t call_count_of(const call *work, jp_status status);
void call_free(call *work);

/* Accepted submissions, less the notifications that they have had. */
int notifications_owed(void);

/* Both free the call. */
void assert_call_ends_right(call *work);
void assert_call_runs_right(call *work);

#endif
