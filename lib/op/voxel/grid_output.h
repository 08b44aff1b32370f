/* Writes the sparse f32 grid of each frame, or else the sum of them all. */
#ifndef OP_GRID_OUTPUT_H
#define OP_GRID_OUTPUT_H

#include "op/voxel/grid_sum.h"

/* All zero is ready. */
struct grid_output {
    struct sink *sink; /* or NULL, while grids go to the sum */
    uint64_t volume;
    uint64_t written; /* voxels, zeros included */
    struct runs waiting;

    bool has_sum; /* a grid has gone to it */
    struct grid_sum sum;
    struct record sum_record;
    struct segment_writer writer;
};

/* A grid is these three steps. Voxels come in ascending order, with offsets from the grid's start.
 * The bytes written do not depend on how many come at a time. Without a sink, the grid is added
 * to the sum. */
MUST_CHECK int grid_output_begin(struct grid_output *output, const struct record *record,
                                 struct sink *sink);
MUST_CHECK int grid_output_add(struct grid_output *output, const struct runs *voxels);
MUST_CHECK int grid_output_end(struct grid_output *output);

/* Writes the sum of the grids that `record` describes, even of none, and starts afresh. Within a
 * shard that is a partial record. */
MUST_CHECK int grid_output_sum(struct grid_output *output, const struct record *record,
                               bool in_shard, struct sink *sink);

void grid_output_free(struct grid_output *output);

#endif
