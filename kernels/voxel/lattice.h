/* The bounding rectangles, in pixels, of a cube of voxels, from the pixels of the corners that they
 * share. */
#ifndef KERNELS_VOXEL_LATTICE_H
#define KERNELS_VOXEL_LATTICE_H

#include "kernels/common/lens.h"

/* Corners are in C order, and a voxel has the index of its first. */
enum {
    LATTICE_SIDE = 5,
    LATTICE_PLANE = LATTICE_SIDE * LATTICE_SIDE,
    LATTICE_POINTS = LATTICE_PLANE * LATTICE_SIDE
};
_Static_assert((int)LATTICE_POINTS <= (int)LENS_BATCH, "a lattice must fit one batch");

/* By axis and voxel. One with a corner that is NaN runs from minus to plus infinity. */
struct lattice_bounds {
    double low[2][LENS_BATCH];
    double high[2][LENS_BATCH];
};

void lattice_bound(enum isa isa, const struct lens_batch *corners, struct lattice_bounds *bounds);

/* The rest is for the files of this kernel. Each has the compiler vectorise it for its own ISA. */

static inline void lattice_widen(double *restrict low, double *restrict high, size_t step,
                                 size_t count)
{
    for (size_t i = 0; i < count; i++) {
        low[i] = low[i] < low[i + step] ? low[i] : low[i + step];
        high[i] = high[i] > high[i + step] ? high[i] : high[i + step];
    }
}

static inline void lattice_bound_all(const struct lens_batch *restrict corners,
                                     struct lattice_bounds *restrict bounds)
{
    for (unsigned axis = 0; axis < 2; axis++) {
        const double *pixel = corners->pixel[axis];
        double *low = bounds->low[axis];
        double *high = bounds->high[axis];

        for (size_t i = 0; i < LATTICE_POINTS; i++) {
            low[i] = isnan(pixel[i]) ? -INFINITY : pixel[i];
            high[i] = isnan(pixel[i]) ? INFINITY : pixel[i];
        }
        lattice_widen(low, high, LATTICE_PLANE, LATTICE_POINTS - LATTICE_PLANE);
        lattice_widen(low, high, LATTICE_SIDE, LATTICE_POINTS - LATTICE_PLANE - LATTICE_SIDE);
        lattice_widen(low, high, 1, LATTICE_POINTS - LATTICE_PLANE - LATTICE_SIDE - 1);
    }
}

void lattice_bound_avx2(const struct lens_batch *corners, struct lattice_bounds *bounds);

#endif
