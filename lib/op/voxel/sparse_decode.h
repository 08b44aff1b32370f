/* Turns a tile that has been fetched from a GPU into runs of voxels, on several threads. */
#ifndef OP_VOXEL_SPARSE_DECODE_H
#define OP_VOXEL_SPARSE_DECODE_H

#include "base/pipeline.h"
#include "device/check/check.h"
#include "op/voxel/job.h"

/* What the kernel sparse_list writes. */
struct listed {
    uint32_t number;
    uint32_t leaf; /* a bit for each of 32 voxels */
};

struct listed_tile {
    uint64_t first; /* voxel, in the grid */
    unsigned segment_bits;
    const struct listed *segments; /* unused if segment_bits is 0 */
    const struct listed *leaves;
    size_t leaf_count;
    unsigned char *values; /* a float for each bit of the leaves */

    /* If the lists do not fit these counts, the card has failed this check. */
    size_t segment_count;
    size_t value_count;
    const struct check *check;
};

enum {
    SPARSE_DECODE_THREADS = 16
};

/* Memory that lasts from tile to tile. All zero is ready for use. */
struct sparse_decoder {
    struct decoded_leaves {
        size_t first;
        size_t end;
        struct buffer table; /* of struct run */
        size_t voxels;
    } slots[SPARSE_DECODE_THREADS * PIPELINE_SLOTS_PER_WORKER];
};

/* Gives the tile's voxels to the job's `emit`, in pieces that do not depend on the threads. */
MUST_CHECK int sparse_decode(struct sparse_decoder *decoder, const struct listed_tile *tile,
                             const struct voxel_job *job, struct pool *pool);
void sparse_decoder_free(struct sparse_decoder *decoder);

#endif
