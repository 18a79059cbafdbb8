/* Lists a JPEG file's components, decodes it with an allocator of our own on a non-blocking stream,
 * and saves it as PPM. */
#include <nvjpeg.h>

#include "../check.h"
#include "../files.h"

static size_t allocated;

static int allocate(void **memory, size_t size) {
    allocated += size;
    return (int)cudaMalloc(memory, size);
}

static int release(void *memory) {
    return (int)cudaFree(memory);
}

int main(int argc, char **argv) {
    if (argc != 3) return fprintf(stderr, "usage: %s IN.jpg OUT.ppm\n", argv[0]), 2;
    size_t size;
    unsigned char *data = read_file(argv[1], &size);

    nvjpegDevAllocator_t allocator = {allocate, release};
    nvjpegHandle_t handle;
    nvjpegJpegState_t state;
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(nvjpegCreate(NVJPEG_BACKEND_DEFAULT, &allocator, &handle));
    CHECK(nvjpegJpegStateCreate(handle, &state));

    int components, widths[NVJPEG_MAX_COMPONENT], heights[NVJPEG_MAX_COMPONENT];
    nvjpegChromaSubsampling_t subsampling;
    CHECK(nvjpegGetImageInfo(handle, data, size, &components, &subsampling, widths, heights));
    for (int i = 0; i < components; i++) printf("component %d: %dx%d\n", i, widths[i], heights[i]);

    nvjpegImage_t image = {.pitch = {(size_t)widths[0] * 3}};
    size_t bytes = image.pitch[0] * (size_t)heights[0];
    void *pixels;
    CHECK(cudaMallocHost(&pixels, bytes));
    CHECK(cudaMalloc((void **)&image.channel[0], bytes));
    CHECK(nvjpegDecode(handle, state, data, size, NVJPEG_OUTPUT_RGBI, &image, stream));
    CHECK(cudaMemcpyAsync(pixels, image.channel[0], bytes, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));

    char header[64];
    snprintf(header, sizeof header, "P6\n%d %d\n255\n", widths[0], heights[0]);
    write_file(argv[2], header, pixels, bytes);
    printf("the allocator gave %zu bytes\n", allocated);

    CHECK(cudaFree(image.channel[0]));
    CHECK(cudaFreeHost(pixels));
    CHECK(cudaStreamDestroy(stream));
    CHECK(nvjpegJpegStateDestroy(state));
    CHECK(nvjpegDestroy(handle));
    free(data);
    return 0;
}
