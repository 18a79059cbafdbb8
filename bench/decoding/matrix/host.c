/* A product of floats on one host thread, for the sides that decode on the host. */
#include <stdlib.h>

#include "product.h"

enum { ORDER = 256, OPERATIONS = 2 * ORDER * ORDER * ORDER };

typedef struct {
    float left[ORDER][ORDER], right[ORDER][ORDER], sums[ORDER][ORDER];
} matrices;

static void *start(verdict *result) {
    (void)result;
    matrices *self = allocate(1, sizeof *self);
    for (size_t i = 0; i < ORDER; i++) {
        for (size_t j = 0; j < ORDER; j++) self->left[i][j] = self->right[j][i] = (float)(i + j);
    }
    return self;
}

static bool step(void *state, verdict *result) {
    (void)result;
    matrices *self = state;
    for (size_t i = 0; i < ORDER; i++) {
        for (size_t k = 0; k < ORDER; k++) {
            const float factor = self->left[i][k];
            for (size_t j = 0; j < ORDER; j++) self->sums[i][j] += factor * self->right[k][j];
        }
    }
    return true;
}

const product host_product = {"256x256 floats on one host thread", OPERATIONS, start, step, free};
