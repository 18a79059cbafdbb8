#include "native.h"
#include "opencl.h"
#include "suite.h"

static cl_context context_of(cl_command_queue queue) {
    cl_context context = NULL;
    OPENCL(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    assert_non_null(context);
    return context;
}

static void *create_stream(void *context) {
    cl_device_id id = NULL;
    OPENCL(clGetContextInfo, context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &id, NULL);
    cl_command_queue queue = OPENCL(clCreateCommandQueue, context, id, 0, NULL);
    assert_non_null(queue);
    return queue;
}

static void destroy_stream(void *stream) {
    assert_int_equal(OPENCL(clReleaseCommandQueue, stream), CL_SUCCESS);
}

static void *alloc_memory(void *stream, size_t size) {
    cl_mem buffer = OPENCL(clCreateBuffer, context_of(stream), CL_MEM_READ_WRITE, size, NULL, NULL);
    assert_non_null(buffer);
    return buffer;
}

static void free_memory(void *stream, void *memory) {
    (void)stream;
    assert_int_equal(OPENCL(clReleaseMemObject, memory), CL_SUCCESS);
}

static void *close_gate(void *stream) {
    cl_event gate = OPENCL(clCreateUserEvent, context_of(stream), NULL);
    assert_int_equal(OPENCL(clEnqueueBarrierWithWaitList, stream, 1, &gate, NULL), CL_SUCCESS);
    return gate;
}

static void open_gate(void *gate) {
    OPENCL(clSetUserEventStatus, gate, CL_COMPLETE);
    OPENCL(clReleaseEvent, gate);
}

const native_api native_opencl = {create_stream, destroy_stream, alloc_memory,
                                  free_memory,   close_gate,     open_gate};
