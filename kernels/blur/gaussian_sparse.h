/* The blur of gaussian.h on tiles, to the same bits. Its cost is proportional to the tiles of the
 * result. */
#ifndef KERNELS_BLUR_GAUSSIAN_SPARSE_H
#define KERNELS_BLUR_GAUSSIAN_SPARSE_H

#include "kernels/blur/gaussian.h"
#include "kernels/blur/tiles.h"

struct gaussian_sparse_job {
    const struct tiles *in; /* covers gaussian_reach of the planes */
    struct span planes;
    struct tiles *out; /* what it held is replaced */
};

/* All zero is ready for use, and it is kept for the next job. */
struct gaussian_scratch {
    struct buffer memory;
    struct buffer padded;
    struct tiles between;
};

MUST_CHECK int gaussian_sparse(enum isa isa, const struct gaussian *gaussian,
                               const struct gaussian_sparse_job *job,
                               struct gaussian_scratch *scratch);
void gaussian_scratch_free(struct gaussian_scratch *scratch);

#endif
