/* Usage: nvjpeg_program FILE [LIBRARY]
 * Decodes a file into pixels.rgb. With LOOKS_UP defined it opens the library itself, as
 * nvImageCodec does. Its "device" memory is the host's. */
#include <dlfcn.h>
#include <nvjpeg.h>
#include <stdio.h>

#ifdef LOOKS_UP
#define CALL(name, ...) ((__typeof__(name) *)dlsym(library, #name))(__VA_ARGS__)
#else
#define CALL(name, ...) name(__VA_ARGS__)
#endif

int main(int argc, char **argv) {
    static unsigned char file[1 << 20], pixels[1 << 20];
    size_t size = fread(file, 1, sizeof file, fopen(argv[1], "rb"));
    void *library = dlopen(argv[2], RTLD_NOW);
    if (!library) return 3;
    nvjpegHandle_t handle;
    nvjpegJpegState_t state;
    nvjpegChromaSubsampling_t subsampling;
    int components, widths[4], heights[4];
    if (CALL(nvjpegCreateSimple, &handle) || CALL(nvjpegJpegStateCreate, handle, &state) ||
        CALL(nvjpegGetImageInfo, handle, file, size, &components, &subsampling, widths, heights)) {
        return 1;
    }
    nvjpegImage_t image = {{pixels}, {3 * widths[0]}};
    if (CALL(nvjpegDecode, handle, state, file, size, NVJPEG_OUTPUT_RGBI, &image, NULL)) return 2;
    fwrite(pixels, image.pitch[0], heights[0], fopen("pixels.rgb", "wb"));
    return 0;
}
