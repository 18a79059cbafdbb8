/* Shrinks, remaps, rotates and mirrors a drawn picture, and saves each result in the current folder
 * as PPM. */
#include "../files.h"
#include "context.h"

enum { WIDTH = 320, HEIGHT = 240, STEP = 3 * WIDTH, MAP_STEP = WIDTH * sizeof(float) };

static const NppiSize SIZE = {WIDTH, HEIGHT};
static const NppiRect WHOLE = {0, 0, WIDTH, HEIGHT};
static Npp8u pixels[HEIGHT][WIDTH][3];

static void *upload(const void *data, size_t size) {
    void *memory;
    CHECK(cudaMalloc(&memory, size));
    CHECK(cudaMemcpy(memory, data, size, cudaMemcpyHostToDevice));
    return memory;
}

/* Clears the image afterwards, since most calls leave some pixels alone. */
static void save(Npp8u *image, const char *path) {
    char header[32];
    snprintf(header, sizeof header, "P6\n%d %d\n255\n", WIDTH, HEIGHT);
    CHECK(cudaMemcpy(pixels, image, sizeof pixels, cudaMemcpyDeviceToHost));
    write_file(path, header, pixels, sizeof pixels);
    CHECK(cudaMemset(image, 0, sizeof pixels));
}

static Npp8u *draw(void) {
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            pixels[y][x][0] = (Npp8u)(x * 255 / WIDTH);
            pixels[y][x][1] = (Npp8u)(y * 255 / HEIGHT);
            pixels[y][x][2] = (x / 32 + y / 32) % 2 ? 255 : 0;
        }
    }
    return upload(pixels, sizeof pixels);
}

static void flip_through_maps(const Npp8u *from, Npp8u *to, NppStreamContext context) {
    static float xs[HEIGHT][WIDTH], ys[HEIGHT][WIDTH];
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) xs[y][x] = (float)x, ys[y][x] = (float)(HEIGHT - 1 - y);
    }
    float *x_map = upload(xs, sizeof xs), *y_map = upload(ys, sizeof ys);
    CHECK(nppiRemap_8u_C3R_Ctx(from, SIZE, STEP, WHOLE, x_map, MAP_STEP, y_map, MAP_STEP, to, STEP,
                               SIZE, NPPI_INTER_LINEAR, context));
    save(to, "remapped.ppm");
    CHECK(cudaFree(x_map));
    CHECK(cudaFree(y_map));
}

int main(void) {
    NppStreamContext context = default_context();
    Npp8u *from = draw(), *to = upload(pixels, sizeof pixels);
    save(to, "source.ppm");

    CHECK(nppiResizeSqrPixel_8u_C3R_Ctx(from, SIZE, STEP, WHOLE, to, STEP, WHOLE, 0.25, 0.25, 0, 0,
                                        NPPI_INTER_LINEAR, context));
    save(to, "quarter.ppm");
    CHECK(nppiResizeSqrPixel_8u_C3R_Ctx(from, SIZE, STEP, WHOLE, to, STEP, WHOLE, 0.25, 0.25, 100,
                                        50, NPPI_INTER_LINEAR, context));
    save(to, "quarter_shifted.ppm");

    flip_through_maps(from, to, context);

    CHECK(nppiRotate_8u_C3R_Ctx(from, SIZE, STEP, WHOLE, to, STEP, WHOLE, 30, -38, 96,
                                NPPI_INTER_LINEAR, context));
    save(to, "rotated.ppm");

    CHECK(nppiMirror_8u_C3R_Ctx(from, STEP, to, STEP, SIZE, NPP_HORIZONTAL_AXIS, context));
    save(to, "mirrored_horizontal_axis.ppm");
    CHECK(nppiMirror_8u_C3R_Ctx(from, STEP, to, STEP, SIZE, NPP_VERTICAL_AXIS, context));
    save(to, "mirrored_vertical_axis.ppm");
    CHECK(nppiMirror_8u_C3R_Ctx(from, STEP, to, STEP, SIZE, NPP_BOTH_AXIS, context));
    save(to, "mirrored_both_axes.ppm");

    CHECK(cudaFree(from));
    CHECK(cudaFree(to));
    return 0;
}
