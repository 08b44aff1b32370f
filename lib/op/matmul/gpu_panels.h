/* The matrices B of a plan. They stay on the device, in panels that each fit a buffer. If the
 * device has no memory for that they stay on the host, and each tile of a job is sent its part. */
#ifndef OP_MATMUL_GPU_PANELS_H
#define OP_MATMUL_GPU_PANELS_H

#include "device/gpu/gpu_tile.h"
#include "kernels/common/span.h"
#include "op/matmul/operation.h"

struct gpu_panels;

/* Borrows the device. The values must fit `dtype` exactly. */
MUST_CHECK struct gpu_panels *
gpu_panels_new(struct device *device, const struct matmul_problem *problem, enum dtype dtype);
void gpu_panels_free(struct gpu_panels *panels);

/* As op_plan_upload. */
MUST_CHECK int gpu_panels_upload(struct gpu_panels *panels, size_t matrix, struct span rows,
                                 const void *data);

bool gpu_panels_are_resident(const struct gpu_panels *panels);

/* How many columns from this one on may be asked for together. */
size_t gpu_panels_reach(const struct gpu_panels *panels, size_t column);

/* Terms within one span. If B is resident, both start at a multiple of GPU_ALIGNMENT. */
struct gpu_b_block {
    size_t matrix;
    struct span terms;
    struct span columns;
};

/* Gives a block where it lies on the device, or else sends it to `scratch`. */
MUST_CHECK int gpu_panels_get(const struct gpu_panels *panels, struct gpu_b_block block,
                              struct gpu_queue *queue, struct gpu_region scratch,
                              struct buffer *packed, struct gpu_matrix *matrix);

/* The bytes of a matrix on the device, with its stored rows filled up. */
static inline size_t gpu_matrix_size(enum dtype dtype, size_t rows, size_t columns, bool transposed)
{
    return (transposed ? columns : rows) *
           size_round_up(transposed ? rows : columns, GPU_STRIDE_UNIT) * dtype_size(dtype);
}

#endif
