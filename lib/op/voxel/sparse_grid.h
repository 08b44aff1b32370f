/* A sparse grid that is computed on a GPU, for both voxel methods. No dense grid ever exists.
 *
 * The grid is done in tiles, which shrink and grow to fit the memory. A method passes over the lit
 * voxels of a tile two or three times with kernels/voxel/gpu/sparse_visit.h, and must meet the same
 * ones each time. Only their values, and a bit for each of their neighbours, come back. */
#ifndef OP_VOXEL_SPARSE_GRID_H
#define OP_VOXEL_SPARSE_GRID_H

#include "device/gpu/gpu.h"
#include "device/operation.h"
#include "kernels/voxel/gpu/sparse.h"
#include "op/voxel/sparse_decode.h"

enum {
    SPARSE_GRID_SLOTS = 5 /* of the queue's scratch; those from here on are the method's */
};

/* What a method expects of a tile. */
struct sparse_estimate {
    uint64_t visits; /* in a pass, roughly; 0 only if nothing is lit */
    double fullness; /* of its own memory: above 1, it is given a smaller tile instead */
};

/* Each function is given the plan, and may return -1. */
struct sparse_method {
    int (*estimate)(void *context, const sparse_tile *tile, struct sparse_estimate *estimate);

    /* `launch` has the regions of a pass. The last is given room for `lit` floats, to fill. */
    int (*pass)(void *context, const sparse_tile *tile, struct gpu_launch launch, size_t lit);
};

/* A method's plan has this as its first member. */
struct sparse_grid {
    struct op_plan plan;
    const struct voxel_problem *problem;
    const struct sparse_method *method;
    struct gpu_queue *queue;

    /* Set these two for each job. */
    const struct voxel_job *job;
    uint64_t done; /* voxels that have been emitted, from 0 */

    uint64_t first_length; /* how many the first tile of a job should have, or 0 */
    struct buffer lists;
    struct buffer values;
    struct sparse_decoder decoder;
};

static inline size_t sparse_longest_side(const sparse_tile *tile)
{
    return uint_max(tile->sides[0], uint_max(tile->sides[1], tile->sides[2]));
}

/* For a struct implementation. Releasing waits for the queue, so it comes before a method frees its
 * own buffers. */
const char *sparse_grid_unsupported(const void *problem);
unsigned sparse_grid_features(const void *problem);
MUST_CHECK int sparse_grid_init(struct op_plan *plan, const struct sparse_method *method);
void sparse_grid_release(struct op_plan *plan);

/* For an attempt of gpu_in_tiles: emits the voxels from `done` on. `room` must also hold
 * `extra_size` bytes of the method's for each lit voxel of a tile. */
MUST_CHECK int sparse_grid_compute(struct sparse_grid *grid, size_t room, size_t extra_size);

#endif
