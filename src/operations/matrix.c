#include "operations/matrix.h"

#include <float.h>
#include <math.h>

#include "base/error.h"
#include "image/check.h"
#include "image/format.h"

static bool is_finite(const jp_matrix *matrix) {
    bool finite = true;
    for (int i = 0; i < 9; i++) finite = finite && isfinite(matrix->m[i / 3][i % 3]);
    return finite;
}

jp_matrix normalized_matrix(const jp_matrix *matrix) {
    double largest = 0;
    for (int i = 0; i < 9; i++) largest = fmax(largest, fabs(matrix->m[i / 3][i % 3]));
    int exponent;
    frexp(largest, &exponent);
    jp_matrix scaled;
    for (int i = 0; i < 9; i++) scaled.m[i / 3][i % 3] = ldexp(matrix->m[i / 3][i % 3], -exponent);
    return scaled;
}

/* One of the two products whose difference is an element's cofactor: `side` is 0 or 1. */
static double minor_product(const jp_matrix *matrix, int row, int column, int side) {
    return matrix->m[(row + 1) % 3][(column + 1 + side) % 3] *
           matrix->m[(row + 2) % 3][(column + 2 - side) % 3];
}

/* A mapping does not depend on its matrix's scale, so there is no need to divide. */
jp_matrix inverse_matrix(const jp_matrix *matrix) {
    jp_matrix scaled = normalized_matrix(matrix), adjugate;
    for (int i = 0; i < 9; i++) {
        adjugate.m[i % 3][i / 3] =
            minor_product(&scaled, i / 3, i % 3, 0) - minor_product(&scaled, i / 3, i % 3, 1);
    }
    return adjugate;
}

/* A determinant that is lost in the rounding of its terms counts as zero. */
jp_status check_matrix(const jp_matrix *matrix) {
    if (!is_finite(matrix)) return FAIL(JP_ERROR_ARGUMENT, "the matrix is not finite");
    jp_matrix scaled = normalized_matrix(matrix);
    double determinant = 0, size = 0;
    for (int i = 0; i < 6; i++) {
        double term = scaled.m[0][i / 2] * minor_product(&scaled, 0, i / 2, i % 2);
        determinant += i % 2 ? -term : term, size += fabs(term);
    }
    if (fabs(determinant) > 8 * DBL_EPSILON * size) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "the matrix is singular");
}

jp_matrix jp_rotation(double degrees, double shift_x, double shift_y) {
    int quarters = 0;
    double angle = remquo(degrees, 90, &quarters) * (M_PI / 180);
    double cosine = cos(angle), sine = sin(angle);
    for (int i = 0; i < (quarters & 3); i++) {
        double before = cosine;
        cosine = -sine, sine = before;
    }
    return (jp_matrix){{{cosine, sine, shift_x}, {-sine, cosine, shift_y}, {0, 0, 1}}};
}

static double apply_row(const jp_matrix *matrix, int row, double x, double y) {
    return matrix->m[row][0] * x + matrix->m[row][1] * y + matrix->m[row][2];
}

jp_status jp_warp_bounds(const jp_matrix *matrix, jp_bounds area, jp_bounds *bounds) {
    if (!matrix || !bounds) return FAIL(JP_ERROR_ARGUMENT, "the matrix or the result is null");
    TRY(check_matrix(matrix));
    jp_bounds box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    bool in_front = apply_row(matrix, 2, area.left, area.top) > 0;
    for (int corner = 0; corner < 4; corner++) {
        double x = corner & 1 ? area.right : area.left, y = corner & 2 ? area.bottom : area.top;
        double depth = apply_row(matrix, 2, x, y);
        double to_x = apply_row(matrix, 0, x, y) / depth, to_y = apply_row(matrix, 1, x, y) / depth;
        if ((depth > 0) != in_front || !isfinite(to_x) || !isfinite(to_y)) {
            return FAIL(JP_ERROR_ARGUMENT, "the area is not finite, or crosses the horizon");
        }
        box = (jp_bounds){fmin(box.left, to_x), fmin(box.top, to_y), fmax(box.right, to_x),
                          fmax(box.bottom, to_y)};
    }
    *bounds = box;
    return JP_OK;
}

jp_status jp_rotation_to_fit(double degrees, const jp_image *from, jp_image *to,
                             jp_matrix *matrix) {
    if (!to || !matrix) return FAIL(JP_ERROR_ARGUMENT, "the destination or the matrix is null");
    if (!isfinite(degrees)) return FAIL(JP_ERROR_ARGUMENT, "the angle is not finite");
    TRY(check_shape(from));
    jp_matrix rotation = jp_rotation(degrees, 0, 0);
    jp_bounds box;
    TRY(jp_warp_bounds(&rotation, (jp_bounds){0, 0, from->width, from->height}, &box));
    const double slack = 1e-6; /* so that rounding adds no row of border */
    double x = (from->width - 1) / 2.0, y = (from->height - 1) / 2.0;
    to->width = (uint32_t)ceil(box.right - box.left - slack);
    to->height = (uint32_t)ceil(box.bottom - box.top - slack);
    *matrix = jp_rotation(degrees, (to->width - 1) / 2.0 - apply_row(&rotation, 0, x, y),
                          (to->height - 1) / 2.0 - apply_row(&rotation, 1, x, y));
    return JP_OK;
}
