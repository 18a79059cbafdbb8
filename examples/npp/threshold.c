/* Replaces the values above 3 with 0 in a pitched image of floats, and prints it. */
#include "context.h"

enum { WIDTH = 4, HEIGHT = 2 };

int main(void) {
    float rows[HEIGHT][WIDTH] = {{1, 1, 2, 2}, {3, 4, 5, 9}};
    int step;
    Npp32f *image = nppiMalloc_32f_C1(WIDTH, HEIGHT, &step);
    CHECK(image == NULL);
    for (int y = 0; y < HEIGHT; y++) {
        CHECK(
            cudaMemcpy((char *)image + y * step, rows[y], sizeof rows[y], cudaMemcpyHostToDevice));
    }
    NppiSize size = {WIDTH, HEIGHT};
    CHECK(nppiThreshold_Val_32f_C1IR_Ctx(image, step, size, 3, 0, NPP_CMP_GREATER,
                                         default_context()));
    for (int y = 0; y < HEIGHT; y++) {
        CHECK(
            cudaMemcpy(rows[y], (char *)image + y * step, sizeof rows[y], cudaMemcpyDeviceToHost));
        for (int x = 0; x < WIDTH; x++) printf(x || y ? " %g" : "%g", rows[y][x]);
    }
    putchar('\n');
    nppiFree(image);
    return 0;
}
