/* Compaction in order, so that only what is not zero need come back from a GPU.
 *
 * Zero a region of gpu_marks_size, let a kernel mark items in it with kernels/voxel/gpu/marks.h,
 * and rank it. Then each marked item knows its place among those that are marked. Items are below
 * 2^31. */
#ifndef DEVICE_GPU_MARKS_H
#define DEVICE_GPU_MARKS_H

#include "device/gpu/gpu.h"

/* A little over a byte for every four items, and a multiple of GPU_ALIGNMENT. */
size_t gpu_marks_size(size_t items);

/* `total` is given the number of marks some time before gpu_finish returns. */
void gpu_marks_rank(struct gpu_queue *queue, struct gpu_region marks, size_t items,
                    uint32_t *total);

/* Copies the marked items of a ranked set, to lie end to end. An item has 16 bytes. */
struct gpu_gather {
    struct gpu_region from; /* the marks, and after gpu_marks_size all the items */
    size_t items;
    struct gpu_region to;
    struct gpu_region numbers; /* gets each one's number, as a word */
};

void gpu_marks_gather(struct gpu_queue *queue, const struct gpu_gather *gather);

#endif
