/* What dense and sparse blurs on a GPU share. */
#ifndef OP_BLUR_GPU_H
#define OP_BLUR_GPU_H

#include "device/gpu/gpu_table.h"
#include "kernels/blur/gpu/blur.h"
#include "op/blur/operation.h"

enum {
    GPU_BLUR_AXES = 3
};

/* The rows of an axis's table. Each has room for a value of the problem's type for each tap. */
enum gpu_blur_row {
    GPU_BLUR_WEIGHTS,
    GPU_BLUR_SCALES, /* by blur_scale_index */
    GPU_BLUR_ROWS,
};

/* The host's memory for one queue. Dense jobs use only `values`. */
struct gpu_blur_workspace {
    struct buffer entries;
    struct buffer values;
    struct buffer places;
    struct buffer targets;
};

struct gpu_blur {
    struct op_plan plan;
    const struct gaussian *gaussian;
    struct gpu_table *tables[GPU_BLUR_AXES];
    struct gpu_blur_workspace workspaces[GPU_MAX_QUEUES];
};

static inline blur_axis gpu_blur_axis(const struct gaussian_axis *axis)
{
    return (blur_axis){(uint)axis->radius, (uint)size_min(axis->length - 1, 2 * axis->radius)};
}

/* As gpu_table_use, gpu_table_scratch and gpu_table_get, but counting values instead of words. */
MUST_CHECK int gpu_blur_use(const struct gpu_blur *blur, struct gpu_queue *queue);
size_t gpu_blur_scratch(const struct gpu_blur *blur, unsigned axis, size_t count);
struct gpu_table_part gpu_blur_get(const struct gpu_blur *blur, unsigned axis,
                                   enum gpu_blur_row row, struct span values,
                                   struct gpu_queue *queue, struct gpu_region scratch);

/* These run a job on the queue of this index. */
int gpu_blur_dense(struct gpu_blur *blur, const struct gaussian_job *job, unsigned index);
int gpu_blur_sparse(struct gpu_blur *blur, const struct gaussian_sparse_job *job, unsigned index);

#endif
