/* The resampling of kernels/scale/resample.h, on a tile.
 *
 * In scale_across and scale_down a thread makes SCALE_SAMPLES neighbours of a row, and the rows
 * that they write are filled up to a multiple of that. Between the two, u8 stays u8 and the rest is
 * f32. Regions: the input, the output, the outputs' spans, their weights, and a word for each
 * sample that takes its sum from one launch to the next. That one is not used if a launch has all
 * the terms.
 *
 * In scale_nearest a thread makes a word, and rows are packed.
 * Regions: the input, the output, and the input of each column and of each row. */
#ifndef KERNELS_SCALE_GPU_SCALE_H
#define KERNELS_SCALE_GPU_SCALE_H

#include "kernels/common/gpu/dialect.h"

#define SCALE_SAMPLES 4U
#define SCALE_CHAIN 256U
#define SCALE_MOST_TERMS \
    4096U /* of a launch: a thread's loops iterate that often for each sample */

STRUCT(scale_rows)
{
    uint bits; /* of the image's samples: 8, 16, or 32 for f32 */
    uint channels;
    uint in_width; /* in pixels */
    uint out_width;
};

STRUCT(scale_arguments)
{
    scale_rows rows;
    uint has_alpha;
    uint largest;
    uint shift; /* of the weights for u8 */

    /* Where the tile's first output has its words. Its weights are from `first_term` on. */
    uint firsts;
    uint counts;
    uint weights;
    uint weight_stride;

    uint first_input; /* of those along the axis that the region has */
    uint first_term;  /* a multiple of SCALE_CHAIN */
    uint terms;
    uint is_last;
};

STRUCT(scale_nearest_arguments)
{
    scale_rows rows;
    uint pixels;
    uint columns; /* where the tile's first column has its word */
    uint lines;
    uint first_column; /* of the input's region */
    uint first_line;
};

#endif
