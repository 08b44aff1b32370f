/* Scaling on the processor: by the definition for `ref`, and in tiles for `cpu`. */
#include "base/buffer.h"
#include "base/size.h"
#include "kernels/scale/resample_tiled.h"
#include "op/scale/operation.h"

/* Tall enough that the rows which two jobs share are a few percent of each. */
#define JOB_SIZE (2 * MIB)

struct host_plan {
    struct op_plan plan;
    struct resampler resampler;
};

static struct resampler *resampler_of(struct op_plan *plan)
{
    return &((struct host_plan *)plan)->resampler;
}

static int init(struct op_plan *plan)
{
    return resampler_init(resampler_of(plan), plan->problem);
}

static void release(struct op_plan *plan)
{
    resampler_free(resampler_of(plan));
}

static int run_ref(struct op_plan *plan, const void *job, unsigned queue)
{
    (void)queue;
    return resample_reference(resampler_of(plan), job);
}

static int run_cpu(struct op_plan *plan, const void *job, unsigned queue)
{
    (void)queue;
    return resample_tiled(plan->device->host.isa, resampler_of(plan), job);
}

const struct implementation scale_ref = {
    .plan_size = sizeof(struct host_plan),
    .init = init,
    .release = release,
    .run = run_ref,
    .job_size = JOB_SIZE,
};

const struct implementation scale_cpu = {
    .plan_size = sizeof(struct host_plan),
    .init = init,
    .release = release,
    .run = run_cpu,
    .job_size = JOB_SIZE,
};
