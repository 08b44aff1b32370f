/* Which of the 4x4x4 parts of a cube can have their pixels in some rectangles of an image. */
#ifndef KERNELS_VOXEL_SUBCUBES_H
#define KERNELS_VOXEL_SUBCUBES_H

#include <stddef.h>
#include <stdint.h>

#include "base/cpu.h"

enum {
    SUBCUBES_SIDE = 4,
    SUBCUBES = SUBCUBES_SIDE * SUBCUBES_SIDE * SUBCUBES_SIDE
};

/* Along each axis of the image, from `low` to `low + width` inclusive. All coordinates are whole
 * numbers modulo 2^16, with the cube's centre at 0. */
struct subcube_window {
    uint16_t low[2];
    uint16_t width[2];
};

/* [i][j]: how far a step from one part to the next along axis j moves along axis i of the image,
 * halved. */
struct subcube_steps {
    int16_t half[2][3];
};

/* Returns a bit for each part, in C order, whose centre lies in any of the windows. */
uint64_t subcubes_within(enum isa isa, const struct subcube_steps *steps,
                         const struct subcube_window *windows, size_t count);

uint64_t subcubes_within_avx2(const struct subcube_steps *steps,
                              const struct subcube_window *windows, size_t count);

#endif
