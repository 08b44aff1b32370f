/* A plan for blurring on a GPU: the weights and scales of each axis. */
#include "op/blur/gpu.h"

#include <stdlib.h>

#include "kernels/array/convert.h"

static unsigned features(const void *problem)
{
    return ((const struct gaussian *)problem)->problem.dtype == DTYPE_F64 ? FEATURE_F64 : 0;
}

static size_t words_a_value(const struct gpu_blur *blur)
{
    return dtype_size(blur->gaussian->problem.dtype) / sizeof(uint32_t);
}

static struct gpu_table *make_table(const struct gpu_blur *blur, const struct gaussian_axis *axis)
{
    enum dtype dtype = blur->gaussian->problem.dtype;
    size_t taps = 2 * axis->radius + 1;
    size_t scales = gpu_blur_axis(axis).last_scale + 1;
    size_t words = words_a_value(blur);
    struct gpu_table *table = gpu_table_new(blur->plan.device, GPU_BLUR_ROWS, taps * words);

    if (!table)
        return NULL;
    convert(ISA_PORTABLE, dtype, gpu_table_row(table, GPU_BLUR_WEIGHTS), DTYPE_F64, axis->weights,
            taps);
    for (size_t i = 0; i < scales; i++) {
        double scale =
            gaussian_taps(axis, i <= axis->radius ? i : axis->length - (scales - i)).scale;

        convert(ISA_PORTABLE, dtype, gpu_table_row(table, GPU_BLUR_SCALES) + i * words, DTYPE_F64,
                &scale, 1);
    }
    return table;
}

static void release(struct op_plan *plan)
{
    struct gpu_blur *blur = (struct gpu_blur *)plan;

    for (unsigned axis = 0; axis < GPU_BLUR_AXES; axis++)
        gpu_table_free(blur->tables[axis]);
    for (struct gpu_blur_workspace *workspace = blur->workspaces;
         workspace < blur->workspaces + GPU_MAX_QUEUES; workspace++) {
        buffer_free(&workspace->entries);
        buffer_free(&workspace->values);
        buffer_free(&workspace->places);
        buffer_free(&workspace->targets);
    }
}

static int init(struct op_plan *plan)
{
    struct gpu_blur *blur = (struct gpu_blur *)plan;

    blur->gaussian = plan->problem;
    for (unsigned axis = 0; axis < GPU_BLUR_AXES; axis++) {
        blur->tables[axis] = make_table(blur, &blur->gaussian->axes[axis]);
        if (!blur->tables[axis])
            return -1;
    }
    return 0;
}

int gpu_blur_use(const struct gpu_blur *blur, struct gpu_queue *queue)
{
    for (unsigned axis = 0; axis < GPU_BLUR_AXES; axis++) {
        if (gpu_table_use(blur->tables[axis], queue) < 0)
            return -1;
    }
    return 0;
}

size_t gpu_blur_scratch(const struct gpu_blur *blur, unsigned axis, size_t count)
{
    return gpu_table_scratch(blur->tables[axis], 1, count * words_a_value(blur));
}

struct gpu_table_part gpu_blur_get(const struct gpu_blur *blur, unsigned axis,
                                   enum gpu_blur_row row, struct span values,
                                   struct gpu_queue *queue, struct gpu_region scratch)
{
    size_t words = words_a_value(blur);
    struct gpu_table_part part =
        gpu_table_get(blur->tables[axis], queue, scratch, (struct span){row, 1},
                      (struct span){values.first * words, values.count * words});

    part.start /= (uint32_t)words;
    return part;
}

static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    struct gpu_blur *blur = (struct gpu_blur *)plan;
    const struct blur_job *job = data;

    return job->sparse.in ? gpu_blur_sparse(blur, &job->sparse, queue)
                          : gpu_blur_dense(blur, &job->dense, queue);
}

const struct implementation blur_gpu = {
    .features = features,
    .plan_size = sizeof(struct gpu_blur),
    .init = init,
    .release = release,
    .run = run,
    .job_size = GPU_JOB_SIZE,
};
