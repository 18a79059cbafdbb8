/* The device table over OpenCL 1.2. */
#include <string.h>

#include "base/sizes.h"
#include "base/system.h"
#include "device/device.h"
#include "device/opencl_driver.h"

/* OpenCL's pinned memory is a buffer that stays mapped. */
struct mapping {
    struct mapping *next;
    cl_mem buffer;
    uint8_t *host;
    size_t size;
};

struct opencl_device {
    struct device device;
    cl_device_id id;
    cl_command_queue mapping_queue;
    mutex program_lock, mapping_lock;
    cl_program programs[PROGRAM_COUNT]; /* built on first use */
    jp_result builds[PROGRAM_COUNT];    /* a failed one is not tried again */
    struct mapping *mappings;
    cl_event last_launches[KERNEL_COUNT]; /* on PoCL, under program_lock */
};

static struct opencl_device *opencl_of(struct device *device) {
    return (struct opencl_device *)device;
}

static size_t list(jp_refused_device *devices) {
    cl_device_id ids[MAX_DEVICES];
    size_t count = find_opencl_devices(ids);
    for (size_t i = 0; i < count; i++) {
        describe_opencl_device(ids[i], &devices[i].info);
        note_refusal(&devices[i], check_opencl_device(ids[i]));
    }
    return count;
}

static void close_device(struct device *device) {
    struct opencl_device *own = opencl_of(device);
    for (size_t i = 0; i < PROGRAM_COUNT; i++) {
        if (own->programs[i]) opencl.clReleaseProgram(own->programs[i]);
    }
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        if (own->last_launches[i]) opencl.clReleaseEvent(own->last_launches[i]);
    }
    if (own->mapping_queue) opencl.clReleaseCommandQueue(own->mapping_queue);
    opencl.clReleaseContext(device->native);
    free(own);
}

jp_status adopt_opencl_context(void *context, struct device **device) {
    cl_device_id ids[MAX_DEVICES];
    cl_ulong largest;
    TRY(load_opencl());
    TRY(CALL(clGetContextInfo, context, CL_CONTEXT_DEVICES, sizeof ids, ids, NULL));
    TRY(check_opencl_device(ids[0]));
    TRY(CALL(clGetDeviceInfo, ids[0], CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest,
             NULL));
    struct opencl_device *own = calloc(1, sizeof *own);
    if (!own) return FAIL(JP_ERROR_MEMORY, "no host memory for a device");
    opencl.clRetainContext(context);
    own->device.backend = &OPENCL_BACKEND;
    own->device.native = context;
    own->device.largest_allocation = largest;
    own->device.cores = count_opencl_cores(ids[0]);
    own->id = ids[0];
    describe_opencl_device(own->id, &own->device.info);
    cl_int code;
    own->mapping_queue = opencl.clCreateCommandQueue(context, own->id, 0, &code);
    if (code != CL_SUCCESS) {
        close_device(&own->device);
        return check_opencl(code, "clCreateCommandQueue");
    }
    *device = &own->device;
    return JP_OK;
}

static jp_status open_index(unsigned index, struct device **device) {
    cl_device_id ids[MAX_DEVICES];
    cl_int code;
    if (index >= find_opencl_devices(ids)) return FAIL(JP_ERROR_DEVICE, "the device has gone");
    cl_context context = opencl.clCreateContext(NULL, 1, &ids[index], NULL, NULL, &code);
    TRY(check_opencl(code, "clCreateContext"));
    jp_status status = adopt_opencl_context(context, device);
    opencl.clReleaseContext(context);
    return status;
}

/* OpenCL ties nothing to the calling thread. */
static void enter_or_leave(struct device *device) {
    (void)device;
}

static jp_status map_buffer(struct opencl_device *own, cl_mem buffer, size_t size, void **memory) {
    struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping) return FAIL(JP_ERROR_MEMORY, "no host memory for a mapping");
    cl_int code;
    *memory = opencl.clEnqueueMapBuffer(own->mapping_queue, buffer, CL_TRUE,
                                        CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &code);
    if (code != CL_SUCCESS) {
        free(mapping);
        return check_opencl(code, "clEnqueueMapBuffer");
    }
    mutex_lock(&own->mapping_lock);
    *mapping = (struct mapping){own->mappings, buffer, *memory, size};
    own->mappings = mapping;
    mutex_unlock(&own->mapping_lock);
    return JP_OK;
}

static jp_status alloc(struct device *device, jp_memory kind, size_t size, void **memory) {
    /* NVIDIA's driver grants any size, and fails only once the buffer is used. */
    bool could_fit = size <= max_size(device->info.memory, device->largest_allocation);
    cl_int code = CL_INVALID_BUFFER_SIZE;
    cl_mem_flags flags = CL_MEM_READ_WRITE | (kind == JP_MEMORY_PINNED ? CL_MEM_ALLOC_HOST_PTR : 0);
    cl_mem buffer =
        could_fit ? opencl.clCreateBuffer(device->native, flags, size, NULL, &code) : NULL;
    if (code != CL_SUCCESS && size > device->largest_allocation) {
        return FAIL(JP_ERROR_MEMORY, "%zu bytes are over the device's largest allocation of %zu",
                    size, device->largest_allocation);
    }
    TRY(check_opencl(code, "clCreateBuffer"));
    *memory = buffer;
    jp_status status =
        kind == JP_MEMORY_PINNED ? map_buffer(opencl_of(device), buffer, size, memory) : JP_OK;
    if (status < 0) opencl.clReleaseMemObject(buffer);
    return status;
}

static void free_memory(struct device *device, jp_memory kind, void *memory) {
    struct opencl_device *own = opencl_of(device);
    if (kind == JP_MEMORY_DEVICE) {
        opencl.clReleaseMemObject(memory);
        return;
    }
    mutex_lock(&own->mapping_lock);
    struct mapping **link = &own->mappings;
    while ((*link)->host != memory) link = &(*link)->next;
    struct mapping *mapping = *link;
    *link = mapping->next;
    mutex_unlock(&own->mapping_lock);
    opencl.clEnqueueUnmapMemObject(own->mapping_queue, mapping->buffer, memory, 0, NULL, NULL);
    opencl.clFinish(own->mapping_queue);
    opencl.clReleaseMemObject(mapping->buffer);
    free(mapping);
}

static struct address address(void *data, size_t offset) {
    return (struct address){data, offset};
}

static bool find_device_memory(struct device *device, struct address at, struct allocation *found) {
    size_t size;
    cl_context context;
    if (opencl.clGetMemObjectInfo(at.buffer, CL_MEM_SIZE, sizeof size, &size, NULL) ||
        opencl.clGetMemObjectInfo(at.buffer, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL)) {
        return false;
    }
    *found = (struct allocation){at.buffer, 0, size};
    return context == device->native && at.offset < size;
}

static bool find_pinned_memory(struct device *device, const void *memory,
                               struct allocation *found) {
    struct opencl_device *own = opencl_of(device);
    mutex_lock(&own->mapping_lock);
    const struct mapping *mapping = own->mappings;
    while (mapping && (uintptr_t)memory - (uintptr_t)mapping->host >= mapping->size) {
        mapping = mapping->next;
    }
    if (mapping) {
        uintptr_t begin = (uintptr_t)mapping->host;
        *found = (struct allocation){NULL, begin, begin + mapping->size};
    }
    mutex_unlock(&own->mapping_lock);
    return mapping != NULL;
}

static jp_status check_borrowed_queue(const struct queue *queue) {
    cl_command_queue_properties properties;
    cl_context context;
    cl_device_id id;
    if (!queue->native ||
        opencl.clGetCommandQueueInfo(queue->native, CL_QUEUE_CONTEXT, sizeof(cl_context), &context,
                                     NULL) ||
        context != queue->device->native) {
        return FAIL(JP_ERROR_ARGUMENT, "the command queue is not of this OpenCL context");
    }
    TRY(CALL(clGetCommandQueueInfo, queue->native, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id,
             NULL));
    if (id != opencl_of(queue->device)->id) {
        return FAIL(JP_ERROR_ARGUMENT, "the command queue is not of the context's first device");
    }
    TRY(CALL(clGetCommandQueueInfo, queue->native, CL_QUEUE_PROPERTIES, sizeof properties,
             &properties, NULL));
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
        return FAIL(JP_ERROR_ARGUMENT, "the command queue must be in-order");
    }
    return JP_OK;
}

static jp_status open_queue(struct queue *queue) {
    if (queue->borrowed) return check_borrowed_queue(queue);
    cl_int code;
    queue->native =
        opencl.clCreateCommandQueue(queue->device->native, opencl_of(queue->device)->id, 0, &code);
    return check_opencl(code, "clCreateCommandQueue");
}

static void close_queue(struct queue *queue) {
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        if (queue->kernels[i]) opencl.clReleaseKernel(queue->kernels[i]);
    }
    if (!queue->borrowed) opencl.clReleaseCommandQueue(queue->native);
}

static jp_status wait_for_queue(struct queue *queue) {
    return CALL(clFinish, queue->native);
}

static jp_status transfer(struct queue *queue, const struct transfer *t) {
    cl_command_queue q = queue->native;
    cl_mem buffer = t->device.buffer;
    size_t at = t->device.offset;
    if (t->rows == 1) {
        return t->to_device ? CALL(clEnqueueWriteBuffer, q, buffer, CL_FALSE, at, t->row_bytes,
                                   t->host, 0, NULL, NULL)
                            : CALL(clEnqueueReadBuffer, q, buffer, CL_FALSE, at, t->row_bytes,
                                   t->host, 0, NULL, NULL);
    }
    size_t corner[] = {at % t->device_pitch, at / t->device_pitch, 0}, zero[] = {0, 0, 0};
    size_t size[] = {t->row_bytes, t->rows, 1};
    return t->to_device ? CALL(clEnqueueWriteBufferRect, q, buffer, CL_FALSE, corner, zero, size,
                               t->device_pitch, 0, t->host_pitch, 0, t->host, 0, NULL, NULL)
                        : CALL(clEnqueueReadBufferRect, q, buffer, CL_FALSE, corner, zero, size,
                               t->device_pitch, 0, t->host_pitch, 0, t->host, 0, NULL, NULL);
}

static jp_status build_program(struct opencl_device *own, enum program which) {
    if (own->builds[which].status < 0) {
        return FAIL(own->builds[which].status, "%s", own->builds[which].message);
    }
    cl_int code;
    const char *source = PROGRAMS[which].source;
    cl_program program =
        opencl.clCreateProgramWithSource(own->device.native, 1, &source, NULL, &code);
    TRY(check_opencl(code, "clCreateProgramWithSource"));
    /* Without -w, some compilers print their warnings. */
    const char *options = takes_ptx(own->id) ? "-cl-std=CL1.2 -w -DUSE_PTX" : "-cl-std=CL1.2 -w";
    code = opencl.clBuildProgram(program, 1, &own->id, options, NULL, NULL);
    if (code == CL_SUCCESS) {
        own->programs[which] = program;
        return JP_OK;
    }
    char log[16 * KIB] = "";
    opencl.clGetProgramBuildInfo(program, own->id, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
    opencl.clReleaseProgram(program);
    if (code != CL_BUILD_PROGRAM_FAILURE) return check_opencl(code, "clBuildProgram");
    set_error("OpenCL cannot build the kernels: %s", log);
    set_result(&own->builds[which], JP_ERROR_UNSUPPORTED, jp_last_error());
    return JP_ERROR_UNSUPPORTED;
}

/* A kernel object holds its arguments, so each queue has its own. */
static jp_status make_kernel(struct queue *queue, enum kernel kernel) {
    struct opencl_device *own = opencl_of(queue->device);
    enum program which = KERNELS[kernel].program;
    mutex_lock(&own->program_lock);
    jp_status status = own->programs[which] ? JP_OK : build_program(own, which);
    if (status == JP_OK) {
        cl_int code;
        queue->kernels[kernel] =
            opencl.clCreateKernel(own->programs[which], KERNELS[kernel].name, &code);
        status = check_opencl(code, "clCreateKernel");
    }
    mutex_unlock(&own->program_lock);
    return status;
}

/* PoCL 3 aborts if a kernel starts on a larger grid than ever before while another launch of it is
 * running (pocl_release_dlhandle_cache). So there, one kernel's launches never overlap. */
static cl_int launch_serially(struct queue *queue, enum kernel kernel, size_t all, size_t group) {
    struct opencl_device *own = opencl_of(queue->device);
    cl_event *last = &own->last_launches[kernel], event;
    mutex_lock(&own->program_lock);
    cl_int code =
        opencl.clEnqueueNDRangeKernel(queue->native, queue->kernels[kernel], 1, NULL, &all, &group,
                                      *last != NULL, *last ? last : NULL, &event);
    if (code == CL_SUCCESS) {
        if (*last) opencl.clReleaseEvent(*last);
        *last = event;
        code = opencl.clFlush(queue->native); /* or another queue could wait for it for ever */
    }
    mutex_unlock(&own->program_lock);
    return code;
}

static jp_status launch_alone(struct queue *queue, const struct launch *l) {
    if (!queue->kernels[l->kernel]) TRY(make_kernel(queue, l->kernel));
    cl_kernel kernel = queue->kernels[l->kernel];
    for (unsigned i = 0; i < l->buffer_count; i++) {
        TRY(CALL(clSetKernelArg, kernel, i, sizeof(cl_mem), &l->buffers[i]));
    }
    TRY(CALL(clSetKernelArg, kernel, l->buffer_count, l->parameter_size, l->parameters));
    size_t group = l->threads, all = group * l->groups;
    cl_int code = strcmp(queue->device->info.platform, "Portable Computing Language") == 0
                      ? launch_serially(queue, l->kernel, all, group)
                      : opencl.clEnqueueNDRangeKernel(queue->native, kernel, 1, NULL, &all, &group,
                                                      0, NULL, NULL);
    if (code == CL_SUCCESS) return JP_OK;
    return explain_failed_launch(opencl_of(queue->device)->id, kernel, l, code);
}

static jp_status launch(struct queue *queue, const struct launch *l) {
    mutex_lock(&queue->launch_lock);
    jp_status status = launch_alone(queue, l);
    mutex_unlock(&queue->launch_lock);
    return status;
}

static void free_event(void *event) {
    opencl.clReleaseEvent(event);
}

static jp_status record(struct queue *queue, void **event) {
    cl_event marker;
    TRY(CALL(clEnqueueMarkerWithWaitList, queue->native, 0, NULL, &marker));
    if (*event) free_event(*event);
    *event = marker;
    return CALL(clFlush, queue->native);
}

static jp_status order_after(struct queue *queue, void *event) {
    cl_event awaited = event;
    return CALL(clEnqueueBarrierWithWaitList, queue->native, 1, &awaited, NULL);
}

static bool has_passed(void *event) {
    cl_int state = CL_COMPLETE;
    opencl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state <= CL_COMPLETE;
}

const struct backend OPENCL_BACKEND = {
    .name = "opencl",
    .has_handles = true,
    .list = list,
    .open = open_index,
    .close = close_device,
    .enter = enter_or_leave,
    .leave = enter_or_leave,
    .alloc = alloc,
    .free = free_memory,
    .address = address,
    .find_device_memory = find_device_memory,
    .find_pinned_memory = find_pinned_memory,
    .open_queue = open_queue,
    .close_queue = close_queue,
    .wait_for_queue = wait_for_queue,
    .transfer = transfer,
    .launch = launch,
    .record = record,
    .order_after = order_after,
    .has_passed = has_passed,
    .free_event = free_event,
};
