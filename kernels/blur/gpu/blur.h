/* A pass of kernels/blur/gaussian.h along one axis, by a thread for each result.
 *
 * Regions: the input, the output, the weights, and the scales. For sparse passes, then also the
 * position of each input tile along the axis, and a blur_target for each output tile. */
#ifndef KERNELS_BLUR_GPU_BLUR_H
#define KERNELS_BLUR_GPU_BLUR_H

#include "kernels/common/gpu/dialect.h"

#define BLUR_MOST_TURNS 65000U /* iterations of a thread's one loop */

/* The positions that are further than the radius from both ends of an axis share one scale. */
STRUCT(blur_axis)
{
    uint radius;
    uint last_scale;
};

/* For a position with so many before and after it. */
FUNCTION uint blur_scale_index(blur_axis axis, uint before, uint after)
{
    return before < axis.radius ? before : axis.last_scale - uint_min(after, axis.radius);
}

/* The data is [any, inputs or outputs, inner]. Positions in tables count values, not words. */
STRUCT(blur_dense_arguments)
{
    blur_axis axis;
    uint weights; /* where this launch's first tap has its weight */
    uint scales;  /* where scale 0 would be */
    uint inner;
    uint inputs;
    uint outputs;
    uint before; /* the outputs along the axis, or the radius if that is less */
    uint after;
    uint taps;
    uint missing;  /* of those taps, how many lie before the axis for the first output */
    uint is_first; /* else the output has the sums of the earlier taps */
    uint is_last;
};

STRUCT(blur_sparse_arguments)
{
    blur_axis axis;
    uint weights;
    uint scales;
    uint tile_length;
    uint is_along;    /* the axis is that of the tiles' own elements */
    uint first_input; /* of the pass's tiles, the first that the regions have */
};

/* Positions are in tiles, and only their differences count, so they may wrap. */
STRUCT(blur_target)
{
    uint first_input;
    uint inputs;
    uint place;

    /* In the low half, the elements before its first along the axis; in the high half, those from
     * there to the end. Either is cut off at 65,535. */
    uint borders;
};

#endif
