/* The motion of kernels/motion/motion.h, with its bits, by a thread for each block of 16 bytes.
 *
 * Regions: the image, the five others (those that the mode reads), the mask, and the result. That
 * begins with a bitset of the blocks that hold motion, and has those blocks at their own positions
 * from `first_block` on. Any rows of thresholds follow, since a launch has no further region. */
#ifndef KERNELS_MOTION_GPU_MOTION_COMPARE_H
#define KERNELS_MOTION_GPU_MOTION_COMPARE_H

#include "kernels/common/gpu/dialect.h"

STRUCT(motion_compare_arguments)
{
    uint others; /* 1, 2 or 5 */
    uint is_centered;
    uint bits; /* of a pixel: 8, 16, or 32 for a float */
    uint pixels;
    uint threshold; /* the bits of a pixel */
    uint has_mask;
    uint first_block;
    float gains[5];
    float offsets[5];

    /* For the rows of thresholds. */
    uint width; /* 0 if there are none */
    uint repeat;
    uint first_pixel; /* counted from the first that the first row stands for */
    uint first_word;
};

#endif
