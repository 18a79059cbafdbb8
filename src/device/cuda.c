/* The device table over CUDA's driver API, which is opened on first use. */
#include <stdio.h>

#include "base/sizes.h"
#include "base/system.h"
#include "device/cuda_driver.h"
#include "device/device.h"

#define CALL(name, ...) check(cuda.name(__VA_ARGS__), #name)

/* What the embedded kernels need. A driver runs the machine code of any toolkit of its own major
 * version, or of an earlier one. */
enum { OLDEST_CAPABILITY = JETPEG_OLDEST_CAPABILITY, OLDEST_DRIVER_MAJOR = JETPEG_CUDA_MAJOR };

struct cuda_device {
    struct device device;
    int handle, ordinal;
    bool is_primary;
    bool kernels_await; /* their code is for a GPU that has await_earlier_kernel */
    void *modules[PROGRAM_COUNT];
    void *functions[KERNEL_COUNT];
};

static jp_status check(int code, const char *call) {
    if (!code) return JP_OK;
    const char *text = NULL;
    cuda.cuGetErrorString(code, &text);
    return FAIL(code == CUDA_OUT_OF_MEMORY ? JP_ERROR_MEMORY : JP_ERROR_DEVICE, "CUDA: %s: %s",
                call, text ? text : "unknown error");
}

static jp_status load_driver(void) {
    if (!PROGRAMS[0].fatbin[0]) return FAIL(JP_ERROR_DEVICE, "jetpeg was built without nvcc");
    open_cuda_driver();
    return cuda.has_queries ? JP_OK : FAIL(JP_ERROR_DEVICE, "NVIDIA's driver is not installed");
}

static jp_status check_driver(void) {
    int version = cuda_driver_version();
    if (version / 1000 < OLDEST_DRIVER_MAJOR) {
        return FAIL(JP_ERROR_DEVICE,
                    "NVIDIA's driver is for CUDA %d.%d, and this build needs CUDA %d: "
                    "install driver %d or later",
                    version / 1000, version % 1000 / 10, OLDEST_DRIVER_MAJOR,
                    OLDEST_DRIVER_MAJOR > 12 ? 580 : 525);
    }
    return cuda.has_calls ? JP_OK : FAIL(JP_ERROR_DEVICE, "NVIDIA's driver lacks calls of CUDA 12");
}

static jp_status check_gpu(int handle) {
    int major, minor;
    TRY(CALL(cuDeviceGetAttribute, &major, CUDA_DEVICE_MAJOR, handle));
    TRY(CALL(cuDeviceGetAttribute, &minor, CUDA_DEVICE_MINOR, handle));
    if (major * 10 + minor >= OLDEST_CAPABILITY) return check_driver();
    return FAIL(JP_ERROR_DEVICE, "the GPU has compute capability %d.%d, and this build needs %d.%d",
                major, minor, OLDEST_CAPABILITY / 10, OLDEST_CAPABILITY % 10);
}

static jp_device_info unnamed_gpu(void) {
    int version = cuda_driver_version();
    jp_device_info info = {.name = "GPU",
                           .vendor = "NVIDIA",
                           .platform = "CUDA",
                           .backend = JP_BACKEND_CUDA,
                           .is_gpu = true};
    snprintf(info.driver, sizeof info.driver, "%d.%d", version / 1000, version % 1000 / 10);
    return info;
}

/* Fails for a GPU that cannot be used, having described as much of it as it could. */
static jp_status describe(int ordinal, jp_device_info *info) {
    int handle;
    size_t memory;
    *info = unnamed_gpu();
    TRY(CALL(cuDeviceGet, &handle, ordinal));
    TRY(CALL(cuDeviceGetName, info->name, sizeof info->name, handle));
    TRY(CALL(cuDeviceTotalMem, &memory, handle));
    info->memory = memory;
    return check_gpu(handle);
}

static size_t list(jp_refused_device *devices) {
    if (load_driver() < 0) return 0;
    int count = 0, code = cuda.cuInit(0);
    if (!code) code = cuda.cuDeviceGetCount(&count);
    if (code && code != CUDA_NO_DEVICE && code != CUDA_STUB_LIBRARY) {
        /* Usually a driver that was updated without a restart. It will not say what it has. */
        devices->info = unnamed_gpu();
        note_refusal(devices, check(code, "the driver does not start"));
        return 1;
    }
    set_error("the driver reports no GPU");
    size_t listed = min_size((size_t)count, MAX_DEVICES);
    for (size_t i = 0; i < listed; i++)
        note_refusal(&devices[i], describe((int)i, &devices[i].info));
    return listed;
}

/* While any thread captures a graph, CUDA forbids the others to allocate, wait or query unless they
 * declare themselves independent of it, as the library is. */
static _Thread_local struct { int depth, capture_mode; } entered;

static void enter(struct device *device) {
    cuda.cuCtxPushCurrent(device->native);
    if (entered.depth++) return;
    entered.capture_mode = CUDA_RELAXED_CAPTURE;
    cuda.cuThreadExchangeStreamCaptureMode(&entered.capture_mode);
}

static void leave(struct device *device) {
    void *popped;
    (void)device;
    if (!--entered.depth) cuda.cuThreadExchangeStreamCaptureMode(&entered.capture_mode);
    cuda.cuCtxPopCurrent(&popped);
}

static void close_device(struct device *device) {
    struct cuda_device *gpu = (struct cuda_device *)device;
    if (device->native) {
        enter(device);
        for (size_t i = 0; i < PROGRAM_COUNT; i++) {
            if (gpu->modules[i]) cuda.cuModuleUnload(gpu->modules[i]);
        }
        leave(device);
        if (gpu->is_primary) cuda.cuDevicePrimaryCtxRelease(gpu->handle);
    }
    free(gpu);
}

/* All at once, because loading a kernel later could wait for the application's streams. */
static jp_status load_kernels(struct cuda_device *gpu) {
    for (size_t i = 0; i < PROGRAM_COUNT; i++) {
        TRY(CALL(cuModuleLoadData, &gpu->modules[i], PROGRAMS[i].fatbin));
    }
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        TRY(CALL(cuModuleGetFunction, &gpu->functions[i], gpu->modules[KERNELS[i].program],
                 KERNELS[i].name));
    }
    int version;
    TRY(CALL(cuFuncGetAttribute, &version, CUDA_FUNCTION_PTX_VERSION, gpu->functions[0]));
    gpu->kernels_await = version >= 90;
    return JP_OK;
}

static jp_status start_device(struct cuda_device *gpu, void *context) {
    int cores;
    TRY(describe(gpu->ordinal, &gpu->device.info));
    snprintf(gpu->device.info.id, sizeof gpu->device.info.id, "cuda:%u", (uint8_t)gpu->ordinal);
    TRY(CALL(cuDeviceGet, &gpu->handle, gpu->ordinal));
    TRY(CALL(cuDeviceGetAttribute, &cores, CUDA_DEVICE_MULTIPROCESSORS, gpu->handle));
    gpu->device.cores = (unsigned)cores;
    gpu->is_primary = !context;
    if (!context) TRY(CALL(cuDevicePrimaryCtxRetain, &context, gpu->handle));
    gpu->device.native = context;
    enter(&gpu->device);
    jp_status status = load_kernels(gpu);
    leave(&gpu->device);
    return status;
}

/* A null context is the primary one. */
static jp_status open_in_context(int ordinal, void *context, struct device **device) {
    struct cuda_device *gpu = calloc(1, sizeof *gpu);
    if (!gpu) return FAIL(JP_ERROR_MEMORY, "no host memory for a device");
    gpu->device.backend = &CUDA_BACKEND;
    gpu->device.largest_allocation = SIZE_MAX;
    gpu->device.maps_pinned_memory = true;
    gpu->ordinal = ordinal;
    jp_status status = start_device(gpu, context);
    if (status < 0) {
        close_device(&gpu->device);
        return status;
    }
    *device = &gpu->device;
    return JP_OK;
}

static jp_status open_ordinal(unsigned index, struct device **device) {
    return open_in_context((int)index, NULL, device);
}

/* A CUdevice is the GPU's ordinal. */
jp_status adopt_cuda_context(void *context, struct device **device) {
    int ordinal;
    void *popped;
    TRY(load_driver());
    TRY(check_driver());
    TRY(CALL(cuCtxPushCurrent, context));
    jp_status status = CALL(cuCtxGetDevice, &ordinal);
    cuda.cuCtxPopCurrent(&popped);
    return status < 0 ? status : open_in_context(ordinal, context, device);
}

static jp_status alloc(struct device *device, jp_memory kind, size_t size, void **memory) {
    (void)device;
    return kind == JP_MEMORY_DEVICE ? CALL(cuMemAlloc, memory, size)
                                    : CALL(cuMemHostAlloc, memory, size, CUDA_PORTABLE_HOST_MEMORY);
}

static void free_memory(struct device *device, jp_memory kind, void *memory) {
    (void)device;
    (kind == JP_MEMORY_DEVICE ? cuda.cuMemFree : cuda.cuMemFreeHost)(memory);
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
    if (cuda.cuPointerGetAttributes(COUNT_OF(names), names, values, pointer)) facts.type = 0;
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
    if (cuda.cuStreamGetCtx(queue->native, &context) || context != queue->device->native) {
        return FAIL(JP_ERROR_ARGUMENT, "the stream is of another CUDA context than jetpeg's");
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
    if (graph->instance) cuda.cuGraphExecDestroy(graph->instance);
    if (graph->definition) cuda.cuGraphDestroy(graph->definition);
    free(graph);
}

static void close_queue(struct queue *queue) {
    for (struct graph *graph; (graph = queue->graphs); free_graph(graph))
        queue->graphs = graph->next;
    if (!queue->borrowed) cuda.cuStreamDestroy(queue->native);
}

static jp_status record(struct queue *queue, void **event) {
    if (!*event) TRY(CALL(cuEventCreate, event, CUDA_UNTIMED_EVENT));
    return CALL(cuEventRecord, *event, queue->native);
}

static jp_status wait_for_queue(struct queue *queue) {
    void *event = NULL;
    jp_status status = queue->follows_others ? record(queue, &event) : JP_OK;
    if (status == JP_OK) status = CALL(cuStreamSynchronize, queue->native);
    if (event) cuda.cuEventDestroy(event);
    return status;
}

static bool is_capturing(struct queue *queue) {
    int capturing = 0;
    return cuda.cuStreamIsCapturing(queue->native, &capturing) == CUDA_CAPTURE_IMPLICIT ||
           capturing;
}

/* Asking a stream that is capturing would spoil its graph. */
static bool is_idle(struct queue *queue) {
    return !(queue->exposed && is_capturing(queue)) && !cuda.cuStreamQuery(queue->native);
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
    static const struct cuda_launch_attribute early = {CUDA_LAUNCH_STARTS_EARLY, .value = 1};
    bool starts_early = ((struct cuda_device *)queue->device)->kernels_await;
    struct cuda_launch config = {{l->groups, 1, 1}, {l->threads, 1, 1}, 0, queue->native, &early,
                                 starts_early};
    return CALL(cuLaunchKernelEx, &config, describe_launch(queue, l, arguments).function, arguments,
                NULL);
}

static struct graph *make_graph(const struct queue *queue, const struct series *series) {
    struct graph *graph = calloc(1, sizeof *graph);
    if (!graph) return NULL;
    int code = cuda.cuGraphCreate(&graph->definition, 0);
    for (size_t i = 0; i < series->count && !code; i++) {
        void *arguments[MAX_KERNEL_BUFFERS + 1];
        struct cuda_kernel_node node = describe_launch(queue, &series->launches[i], arguments);
        graph->kernels[graph->count++] = series->launches[i].kernel;
        code = cuda.cuGraphAddKernelNode(&graph->nodes[i], graph->definition,
                                         i ? &graph->nodes[i - 1] : NULL, i > 0, &node);
    }
    if (!code && !cuda.cuGraphInstantiateWithFlags(&graph->instance, graph->definition, 0)) {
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
        if (cuda.cuGraphExecKernelNodeSetParams(graph->instance, graph->nodes[i], &node))
            return false;
    }
    return !cuda.cuGraphLaunch(graph->instance, queue->native);
}

static jp_status order_after(struct queue *queue, void *event) {
    return CALL(cuStreamWaitEvent, queue->native, event, 0);
}

static bool has_passed(void *event) {
    return cuda.cuEventQuery(event) != CUDA_NOT_READY;
}

static void free_event(void *event) {
    cuda.cuEventDestroy(event);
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
