/* Runs a kernel with a data race on the first OpenCL device. check_races.sh uses it to show that a
 * race would be reported. */
#include "support/native.h"
#include "support/opencl.h"
#include "support/suite.h"

int main(void) {
    const char *source = "kernel void race(global int *out) { *out = get_global_id(0); }";
    const size_t work_items = 2;
    device dev = device_open(&(jp_device_info){.id = "opencl:0"}, (jp_context_options){0});
    cl_command_queue queue = jp_stream_native(dev.stream);
    cl_mem out = native_opencl.alloc(queue, sizeof(cl_int));
    cl_program program =
        OPENCL(clCreateProgramWithSource, jp_context_native(dev.context), 1, &source, NULL, NULL);
    OPENCL(clBuildProgram, program, 0, NULL, "", NULL, NULL);
    cl_kernel kernel = OPENCL(clCreateKernel, program, "race", NULL);
    OPENCL(clSetKernelArg, kernel, 0, sizeof(cl_mem), &out);
    OPENCL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &work_items, &work_items, 0, NULL, NULL);
    return OPENCL(clFinish, queue);
}
