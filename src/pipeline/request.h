/* A request is one call. It becomes tasks, one for each image, and each task names the recipe that
 * it goes through next. The scheduler cuts waiting tasks into parts, and runs a recipe's steps on
 * each part. docs/architecture.md follows a request from start to end. */
#ifndef JP_PIPELINE_REQUEST_H
#define JP_PIPELINE_REQUEST_H

#include "pipeline/arena.h"

/* How long a part takes, and on what. Each pace has its own line, so none waits behind another.
 * They are in the order of starting: what keeps the device longest first, the host's work last. */
enum pace {
    PACE_DIRECT, /* only queues kernels on the caller's stream, from the caller's thread */
    PACE_SLOW,   /* on the device, for milliseconds or more */
    PACE_READ,   /* files, which the request then keeps in the lease */
    PACE_QUICK,
    PACE_HOST,
    PACE_COUNT
};

enum { MAX_STEPS = 4, MAX_GROUPS = 16 };

struct part;
struct task;

struct recipe {
    const char *name; /* for profilers */
    enum pace pace;   /* a large task of a quick recipe is slow */
    bool merges;      /* several requests may share a part */
    /* Its parts have a long way to go after their kernels. If all were launched at once they would
     * finish together, and leave the device idle; so a driver launches only a few ahead. */
    bool is_staggered;
    size_t most_tasks; /* in a part, unless it is zero */
    /* The part's lane finishes between one step and the next, and after the last. A step gives a
     * task a new recipe if it is not done with this one. */
    jp_status (*steps[MAX_STEPS])(struct part *part);
    /* For each task of a part that could not run or whose step failed; the last error says why. */
    void (*fail)(struct task *task, jp_status status);
};

struct task {
    jp_request *request;
    struct task *next;
    const struct recipe *recipe; /* of its next part, or null */
    unsigned variant;            /* tasks of one recipe share a part only if this is equal */
    struct need need;            /* the most that it adds to a part */
    size_t bytes;                /* of compressed data, which its time follows */
    bool needs_clear;            /* it touches the caller's memory in no queue's order */
    bool started;                /* so that cancelling passes it by */
    jp_result result;
};

/* In order. Zeroed, it is empty. */
struct task_list {
    struct task *first, *last;
    size_t count;
};

/* A request's waiting tasks that could share a part. */
struct group {
    struct link link; /* among the waiting groups of its pace, or its stream's held ones */
    jp_request *request;
    const struct recipe *recipe;
    unsigned variant;
    enum pace pace;
    struct task_list tasks;
    struct need need;
    size_t bytes, longest; /* of all the tasks, and of the largest */
    bool needs_clear, held;
};

enum request_state { IN_WORK, ENDED, NOTIFIED };

/* Each kind of call has a struct that starts with this, and tasks that start with a `task`. */
struct jp_request {
    jp_context *context;
    jp_stream *stream;
    void *tasks;
    size_t count, task_size;
    jp_result *results; /* the caller's, or null */
    /* Once no task is left: settles the outputs, and frees what the tasks hold. May be null. */
    void (*conclude)(jp_request *request);

    /* For a submitted request that has no tasks, but is made of blocking calls: a worker makes
     * those. The outcome goes to its one task's result. */
    jp_status (*errand)(jp_request *request);

    bool submitted; /* else its caller waits, and works for it */
    jp_completion completion;
    atomic_int state, references;
    atomic_bool cancelled, awaited;

    /* The scheduler's, under its lock. */
    size_t unfinished;
    struct driver *driver; /* its caller, if that is one */
    struct link in_stream, in_finished;
    uint64_t serial;
    /* The request is clear once its stream has passed the ticket, which the event stands for. */
    uint64_t ticket;
    void *event;
    struct lease *files;     /* that its present round of tasks reads */
    size_t held_file_share;  /* theirs, once a task has had to wait for the stream */
    struct task *next_round; /* to start when no other task is left */
    size_t group_count;
    struct group groups[MAX_GROUPS];
};

/* How a caller wants its request to end: all null for a blocking call. */
struct ending {
    const jp_completion *completion;
    jp_request **request;
};

/* Makes a request of `size` bytes, zeroed after the jp_request, with `count` tasks that are not
 * initialised. The device must have been entered, as for the next. */
jp_status request_create(jp_stream *stream, size_t size, size_t count, size_t task_size,
                         struct ending ending, jp_request **made);

/* Sets the request's first tasks going. For a blocking call it also works on them until they are
 * done, frees the request, and returns its status. */
jp_status request_run(jp_request *request, struct task_list tasks, struct ending ending);

/* Without the scheduler's lock, once no task is left. */
void request_conclude(jp_request *request);
void request_release(jp_request *request);

/* Of a request that has been concluded. */
jp_status request_status(const jp_request *request);

static inline void *task_at(const jp_request *request, size_t index) {
    return (char *)request->tasks + index * request->task_size;
}

static inline size_t index_of(const struct task *task) {
    return (size_t)((const char *)task - (char *)task->request->tasks) / task->request->task_size;
}

void task_init(struct task *task, jp_request *request);

/* Ends the task with the status and the last error. */
void task_fail(struct task *task, jp_status status);

/* For a step that takes long over each task: whether to leave this one out, as cancelled. */
bool task_is_cancelled(struct task *task);

static inline void task_list_add(struct task_list *list, struct task *task) {
    *(list->last ? &list->last->next : &list->first) = task;
    list->last = task, task->next = NULL;
    list->count++;
}

static inline struct task *task_list_pop(struct task_list *list) {
    struct task *task = list->first;
    if (!task) return NULL;
    list->first = task->next;
    if (!--list->count) list->last = NULL;
    return task;
}

#endif
