/* What the first pass knows of a query or a row besides its bytes: see kernels/search/bound.h. */
#ifndef KERNELS_SEARCH_GPU_SEARCH_BOUND_H
#define KERNELS_SEARCH_GPU_SEARCH_BOUND_H

#include "kernels/common/gpu/dialect.h"

#define BOUND_FLOAT_COLUMNS 8U

/* Each term of a bound is raised by this share, which is 64 roundings of an f32. */
#define BOUND_MARGIN (1.0F / 262144.0F)

#define BOUND_WORDS (4U + BOUND_FLOAT_COLUMNS)

STRUCT(search_bound)
{
    float step;  /* the value of a byte that is 1 */
    float norm;  /* at least that of the vector, both before and after it was rounded to bytes */
    float error; /* at least the norm of what the rounding changed */
    float bias;  /* of a row: added to its bounds. Of a query: what a bound must reach */
    float columns[BOUND_FLOAT_COLUMNS];
};

#endif
