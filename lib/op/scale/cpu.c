/* Scaling on the processor: by the definition for `ref`, and in tiles for `cpu`. */
#include <stdlib.h>

#include "base/buffer.h"
#include "base/size.h"
#include "kernels/scale/resample_tiled.h"
#include "op/scale/operation.h"

/* Tall enough that the rows which two jobs share are a few percent of each. */
#define JOB_SIZE (2 * MIB)

struct host_scaling {
    struct scaling_plan plan;
    struct resampler resampler;
};

static void destroy(struct scaling_plan *plan)
{
    resampler_free(&((struct host_scaling *)plan)->resampler);
    free(plan);
}

static struct scaling_plan *create(struct device *device, const struct resample_problem *problem)
{
    struct host_scaling *host = allocate(1, sizeof *host);

    if (!host)
        return NULL;
    host->plan.device = device;
    if (resampler_init(&host->resampler, problem) < 0) {
        destroy(&host->plan);
        return NULL;
    }
    return &host->plan;
}

static int run_ref(const struct scaling_plan *plan, const struct resample_job *job, unsigned queue)
{
    (void)queue;
    return resample_reference(&((const struct host_scaling *)plan)->resampler, job);
}

static int run_cpu(const struct scaling_plan *plan, const struct resample_job *job, unsigned queue)
{
    (void)queue;
    return resample_tiled(plan->device->host.isa, &((const struct host_scaling *)plan)->resampler,
                          job);
}

const struct scaling_functions ref_scaling = {
    .job_size = JOB_SIZE, .create = create, .destroy = destroy, .run = run_ref};
const struct scaling_functions cpu_scaling = {
    .job_size = JOB_SIZE, .create = create, .destroy = destroy, .run = run_cpu};
