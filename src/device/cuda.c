/* The device table over CUDA's driver API, which is opened on first use. */
#include <stdio.h>

#include "base/sizes.h"
#include "base/system.h"
#include "device/cuda_driver.h"
#include "device/device.h"

#define CALL_POINTER(name, suffix, ...) int (*(name))(__VA_ARGS__);
#define CALL_SYMBOL(name, suffix, ...) {#name suffix, &driver.name},
#define CALL(name, ...) check(driver.name(__VA_ARGS__), #name)

/* What the embedded kernels need. */
enum { OLDEST_CAPABILITY = JETPEG_OLDEST_CAPABILITY, OLDEST_DRIVER_MAJOR = JETPEG_CUDA_MAJOR };

static struct { EACH_CUDA_CALL(CALL_POINTER) } driver;
static bool driver_loaded;

struct cuda_device {
    struct device device;
    int handle, ordinal;
    void *modules[PROGRAM_COUNT];
    void *functions[KERNEL_COUNT];
};

static jp_status check(int code, const char *call) {
    if (!code) return JP_OK;
    const char *text = NULL;
    driver.cuGetErrorString(code, &text);
    return FAIL(code == CUDA_OUT_OF_MEMORY ? JP_ERROR_MEMORY : JP_ERROR_DEVICE, "CUDA: %s: %s",
                call, text ? text : "unknown error");
}

static void load_driver(void) {
    static const struct symbol symbols[] = {EACH_CUDA_CALL(CALL_SYMBOL)};
    driver_loaded = load_library("libcuda.so.1", symbols, COUNT_OF(symbols));
}

static jp_status start_driver(int *version, int *count) {
    static once loading;
    if (!PROGRAMS[0].fatbin[0]) return FAIL(JP_ERROR_DEVICE, "jetpeg was built without nvcc");
    run_once(&loading, load_driver);
    if (!driver_loaded) return FAIL(JP_ERROR_DEVICE, "NVIDIA's driver is not installed");
    TRY(CALL(cuInit, 0));
    TRY(CALL(cuDriverGetVersion, version));
    if (*version / 1000 < OLDEST_DRIVER_MAJOR) {
        return FAIL(JP_ERROR_DEVICE, "the driver is for CUDA %d, and this build needs %d",
                    *version / 1000, OLDEST_DRIVER_MAJOR);
    }
    return CALL(cuDeviceGetCount, count);
}

static jp_status describe(int ordinal, int version, jp_device_info *info) {
    int handle;
    size_t memory;
    *info = (jp_device_info){
        .vendor = "NVIDIA", .platform = "CUDA", .backend = JP_BACKEND_CUDA, .is_gpu = true};
    TRY(CALL(cuDeviceGet, &handle, ordinal));
    TRY(CALL(cuDeviceGetName, info->name, sizeof info->name, handle));
    TRY(CALL(cuDeviceTotalMem, &memory, handle));
    info->memory = memory;
    snprintf(info->driver, sizeof info->driver, "%d.%d", version / 1000, version % 1000 / 10);
    return JP_OK;
}

static size_t list(jp_device_info *devices) {
    int version, count, listed = 0;
    if (start_driver(&version, &count) < 0) return 0;
    set_error("the driver reports no GPU");
    while (listed < count && listed < MAX_DEVICES && !describe(listed, version, &devices[listed])) {
        listed++;
    }
    return (size_t)listed;
}

/* While any thread captures a graph, CUDA forbids the others to allocate, wait or query unless they
 * declare themselves independent of it, as the library is. */
static _Thread_local struct { int depth, capture_mode; } entered;

static void enter(struct device *device) {
    driver.cuCtxPushCurrent(device->native);
    if (entered.depth++) return;
    entered.capture_mode = CUDA_RELAXED_CAPTURE;
    driver.cuThreadExchangeStreamCaptureMode(&entered.capture_mode);
}

static void leave(struct device *device) {
    void *popped;
    (void)device;
    if (!--entered.depth) driver.cuThreadExchangeStreamCaptureMode(&entered.capture_mode);
    driver.cuCtxPopCurrent(&popped);
}

static void close_device(struct device *device) {
    struct cuda_device *cuda = (struct cuda_device *)device;
    if (device->native) {
        enter(device);
        for (size_t i = 0; i < PROGRAM_COUNT; i++) {
            if (cuda->modules[i]) driver.cuModuleUnload(cuda->modules[i]);
        }
        leave(device);
        driver.cuDevicePrimaryCtxRelease(cuda->handle);
    }
    free(cuda);
}

/* All at once, because loading a kernel later could wait for the application's streams. */
static jp_status load_kernels(struct cuda_device *cuda) {
    for (size_t i = 0; i < PROGRAM_COUNT; i++) {
        TRY(CALL(cuModuleLoadData, &cuda->modules[i], PROGRAMS[i].fatbin));
    }
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        TRY(CALL(cuModuleGetFunction, &cuda->functions[i], cuda->modules[KERNELS[i].program],
                 KERNELS[i].name));
    }
    return JP_OK;
}

static jp_status start_device(struct cuda_device *cuda) {
    int major, minor;
    TRY(CALL(cuDeviceGet, &cuda->handle, cuda->ordinal));
    TRY(CALL(cuDeviceGetAttribute, &major, CUDA_DEVICE_MAJOR, cuda->handle));
    TRY(CALL(cuDeviceGetAttribute, &minor, CUDA_DEVICE_MINOR, cuda->handle));
    if (major * 10 + minor < OLDEST_CAPABILITY) {
        return FAIL(JP_ERROR_DEVICE,
                    "compute capability %d.%d is too old for this build; use OpenCL", major, minor);
    }
    TRY(CALL(cuDevicePrimaryCtxRetain, &cuda->device.native, cuda->handle));
    enter(&cuda->device);
    jp_status status = load_kernels(cuda);
    leave(&cuda->device);
    return status;
}

static jp_status open_ordinal(unsigned index, struct device **device) {
    struct cuda_device *cuda = calloc(1, sizeof *cuda);
    if (!cuda) return FAIL(JP_ERROR_MEMORY, "no host memory for a device");
    cuda->device.backend = &CUDA_BACKEND;
    cuda->device.largest_allocation = SIZE_MAX;
    cuda->device.maps_pinned_memory = true;
    cuda->ordinal = (int)index;
    jp_status status = start_device(cuda);
    if (status < 0) {
        close_device(&cuda->device);
        return status;
    }
    *device = &cuda->device;
    return JP_OK;
}

static jp_status alloc(struct device *device, jp_memory kind, size_t size, void **memory) {
    (void)device;
    return kind == JP_MEMORY_DEVICE ? CALL(cuMemAlloc, memory, size)
                                    : CALL(cuMemHostAlloc, memory, size, CUDA_PORTABLE_HOST_MEMORY);
}

static void free_memory(struct device *device, jp_memory kind, void *memory) {
    (void)device;
    (kind == JP_MEMORY_DEVICE ? driver.cuMemFree : driver.cuMemFreeHost)(memory);
}

/* With a null buffer and whole addresses as offsets, one launch reaches any number of allocations.
 */
static struct address address(void *data, size_t offset) {
    return (struct address){NULL, (uintptr_t)data + offset};
}

struct pointer_facts {
    unsigned type, managed;
    int ordinal;
};

static struct pointer_facts query_pointer(uint64_t pointer, struct allocation *found) {
    struct pointer_facts facts = {0};
    uint64_t begin = 0, size = 0;
    int names[] = {CUDA_POINTER_MEMORY_TYPE, CUDA_POINTER_IS_MANAGED, CUDA_POINTER_DEVICE,
                   CUDA_POINTER_RANGE_START, CUDA_POINTER_RANGE_SIZE};
    void *values[] = {&facts.type, &facts.managed, &facts.ordinal, &begin, &size};
    if (driver.cuPointerGetAttributes(COUNT_OF(names), names, values, pointer)) facts.type = 0;
    *found = (struct allocation){NULL, begin, begin + size};
    return facts;
}

static bool find_device_memory(struct device *device, struct address at, struct allocation *found) {
    struct pointer_facts facts = query_pointer(at.offset, found);
    return facts.type == CUDA_DEVICE_MEMORY &&
           (facts.managed || facts.ordinal == ((struct cuda_device *)device)->ordinal);
}

static bool find_pinned_memory(struct device *device, const void *memory,
                               struct allocation *found) {
    (void)device;
    return query_pointer((uintptr_t)memory, found).type == CUDA_HOST_MEMORY;
}

static jp_status open_queue(struct queue *queue) {
    if (!queue->borrowed) return CALL(cuStreamCreate, &queue->native, CUDA_NON_BLOCKING_STREAM);
    void *context;
    queue->thread_bound = (uintptr_t)queue->native == CUDA_PER_THREAD_STREAM;
    if (driver.cuStreamGetCtx(queue->native, &context) || context != queue->device->native) {
        return FAIL(JP_ERROR_ARGUMENT, "the stream is not of this device's primary context");
    }
    /* Work on a blocking stream waits for the default stream's, but only once it is queued. A query
     * of the default stream covers the blocking ones. */
    unsigned flags;
    TRY(CALL(cuStreamGetFlags, queue->native, &flags));
    queue->follows_others =
        (uintptr_t)queue->native > CUDA_LEGACY_STREAM && !(flags & CUDA_NON_BLOCKING_STREAM);
    return JP_OK;
}

/* A series of kernels as one launch, whose sizes and arguments are set anew each time. */
struct graph {
    struct graph *next;
    size_t count;
    enum kernel kernels[SERIES_LAUNCHES];
    void *definition, *instance, *nodes[SERIES_LAUNCHES];
};

static void free_graph(struct graph *graph) {
    if (graph->instance) driver.cuGraphExecDestroy(graph->instance);
    if (graph->definition) driver.cuGraphDestroy(graph->definition);
    free(graph);
}

static void close_queue(struct queue *queue) {
    for (struct graph *graph; (graph = queue->graphs); free_graph(graph))
        queue->graphs = graph->next;
    if (!queue->borrowed) driver.cuStreamDestroy(queue->native);
}

static jp_status record(struct queue *queue, void **event) {
    if (!*event) TRY(CALL(cuEventCreate, event, CUDA_UNTIMED_EVENT));
    return CALL(cuEventRecord, *event, queue->native);
}

static jp_status wait_for_queue(struct queue *queue) {
    void *event = NULL;
    jp_status status = queue->follows_others ? record(queue, &event) : JP_OK;
    if (status == JP_OK) status = CALL(cuStreamSynchronize, queue->native);
    if (event) driver.cuEventDestroy(event);
    return status;
}

static bool is_capturing(struct queue *queue) {
    int capturing = 0;
    return driver.cuStreamIsCapturing(queue->native, &capturing) == CUDA_CAPTURE_IMPLICIT ||
           capturing;
}

/* Asking a stream that is capturing would spoil its graph. */
static bool is_idle(struct queue *queue) {
    return !(queue->exposed && is_capturing(queue)) && !driver.cuStreamQuery(queue->native);
}

static jp_status transfer(struct queue *queue, const struct transfer *t) {
    if (t->rows == 1) {
        return t->to_device
                   ? CALL(cuMemcpyHtoDAsync, t->device.offset, t->host, t->row_bytes, queue->native)
                   : CALL(cuMemcpyDtoHAsync, t->host, t->device.offset, t->row_bytes,
                          queue->native);
    }
    struct cuda_copy_side host = {
        .memory_type = CUDA_HOST_MEMORY, .host = t->host, .pitch = t->host_pitch};
    struct cuda_copy_side device = {
        .memory_type = CUDA_DEVICE_MEMORY, .device = t->device.offset, .pitch = t->device_pitch};
    struct cuda_copy copy = {t->to_device ? host : device, t->to_device ? device : host,
                             t->row_bytes, t->rows};
    return CALL(cuMemcpy2DAsync, &copy, queue->native);
}

/* `arguments` has room for the buffers and one more. */
static struct cuda_kernel_node describe_launch(const struct queue *queue, const struct launch *l,
                                               void **arguments) {
    for (unsigned i = 0; i < l->buffer_count; i++) arguments[i] = (void *)&l->buffers[i];
    arguments[l->buffer_count] = (void *)l->parameters;
    return (struct cuda_kernel_node){
        .function = ((struct cuda_device *)queue->device)->functions[l->kernel],
        .grid = {l->groups, 1, 1},
        .block = {l->threads, 1, 1},
        .arguments = arguments};
}

static jp_status launch(struct queue *queue, const struct launch *l) {
    void *arguments[MAX_KERNEL_BUFFERS + 1];
    void *function = describe_launch(queue, l, arguments).function;
    return CALL(cuLaunchKernel, function, l->groups, 1, 1, l->threads, 1, 1, 0, queue->native,
                arguments, NULL);
}

static struct graph *make_graph(const struct queue *queue, const struct series *series) {
    struct graph *graph = calloc(1, sizeof *graph);
    if (!graph) return NULL;
    int code = driver.cuGraphCreate(&graph->definition, 0);
    for (size_t i = 0; i < series->count && !code; i++) {
        void *arguments[MAX_KERNEL_BUFFERS + 1];
        struct cuda_kernel_node node = describe_launch(queue, &series->launches[i], arguments);
        graph->kernels[graph->count++] = series->launches[i].kernel;
        code = driver.cuGraphAddKernelNode(&graph->nodes[i], graph->definition,
                                           i ? &graph->nodes[i - 1] : NULL, i > 0, &node);
    }
    if (!code && !driver.cuGraphInstantiateWithFlags(&graph->instance, graph->definition, 0)) {
        return graph;
    }
    free_graph(graph);
    return NULL;
}

static bool has_same_kernels(const struct graph *graph, const struct series *series) {
    bool same = graph->count == series->count;
    for (size_t i = 0; same && i < graph->count; i++) {
        same = graph->kernels[i] == series->launches[i].kernel;
    }
    return same;
}

/* The driver launches for one thread at a time, so small parts from many threads wait for each
 * other's launches. There are only a few dozen kinds of series. */
static bool launch_series(struct queue *queue, const struct series *series) {
    enum { FEWEST_LAUNCHES = 3 };
    if (series->count < FEWEST_LAUNCHES) return false;
    struct graph **link = &queue->graphs;
    while (*link && !has_same_kernels(*link, series)) link = &(*link)->next;
    if (!*link && !(*link = make_graph(queue, series))) return false;
    const struct graph *graph = *link;
    for (size_t i = 0; i < series->count; i++) {
        void *arguments[MAX_KERNEL_BUFFERS + 1];
        struct cuda_kernel_node node = describe_launch(queue, &series->launches[i], arguments);
        if (driver.cuGraphExecKernelNodeSetParams(graph->instance, graph->nodes[i], &node))
            return false;
    }
    return !driver.cuGraphLaunch(graph->instance, queue->native);
}

static jp_status order_after(struct queue *queue, void *event) {
    return CALL(cuStreamWaitEvent, queue->native, event, 0);
}

static bool has_passed(void *event) {
    return driver.cuEventQuery(event) != CUDA_NOT_READY;
}

static void free_event(void *event) {
    driver.cuEventDestroy(event);
}

const struct backend CUDA_BACKEND = {
    .name = "cuda",
    .list = list,
    .open = open_ordinal,
    .close = close_device,
    .enter = enter,
    .leave = leave,
    .alloc = alloc,
    .free = free_memory,
    .address = address,
    .find_device_memory = find_device_memory,
    .find_pinned_memory = find_pinned_memory,
    .open_queue = open_queue,
    .close_queue = close_queue,
    .wait_for_queue = wait_for_queue,
    .is_idle = is_idle,
    .is_capturing = is_capturing,
    .transfer = transfer,
    .launch = launch,
    .launch_series = launch_series,
    .record = record,
    .order_after = order_after,
    .has_passed = has_passed,
    .free_event = free_event,
};
