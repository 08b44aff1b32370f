/* The colour map of kernels/color/colormap.h, by a thread for each value.
 *
 * Regions: the values, their RGBA, a palette of COLOR_PALETTE words, and as many doubles: for each
 * colour but the first, the greatest value that has an earlier one. The host finds those, as a
 * card's quotient may be off in its last bit, and then falls in the wrong step. */
#ifndef KERNELS_COLOR_GPU_COLOR_PAINT_H
#define KERNELS_COLOR_GPU_COLOR_PAINT_H

#include "kernels/common/gpu/dialect.h"

#define COLOR_PALETTE 256U

STRUCT(color_paint_arguments)
{
    uint bits;        /* 8 or 16 for unsigned integers, and 32 or 64 for floats */
    uint palette;     /* where it begins */
    uint is_reversed; /* values are negated before they meet the bounds */
};

#endif
