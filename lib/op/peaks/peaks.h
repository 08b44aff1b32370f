/* A table of the objects in each grid: see vpeaks(1). */
#ifndef OP_PEAKS_H
#define OP_PEAKS_H

#include "op/peaks/objects.h"
#include "stream/sink.h"

/* Set the first three, and leave the rest zero. */
struct peaks {
    uint64_t top; /* 0 is all */
    double min_score;
    bool errors;

    uint64_t grids; /* of this shard or input, without lead-in */
    struct spans voxels;
    struct block scratch;
    struct region_work region_work;
    struct buffer regions;
    struct objects objects;
    struct buffer cameras; /* of the grid, for `errors` */
    struct buffer columns;
    struct record table;
};

MUST_CHECK int peaks_grid(struct peaks *peaks, struct source *in, struct sink *out);

/* Ends a shard, or the input if `shard` is NULL. With no grid at all, the table has no rows. */
MUST_CHECK int peaks_flush(struct peaks *peaks, const struct shard *shard, struct sink *out);

void peaks_free(struct peaks *peaks);

#endif
