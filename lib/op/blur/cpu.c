/* Blurring on the processor. Sparse work has one method, which `ref` runs in portable C. */
#include <stdlib.h>

#include "op/blur/operation.h"

/* A job's result stays in the level 2 cache until it is written. */
#define JOB_SIZE (256 * KIB)

struct host_plan {
    struct op_plan plan;
    struct gaussian_scratch *scratch; /* for each queue */
};

static int init(struct op_plan *plan)
{
    struct host_plan *host = (struct host_plan *)plan;

    host->scratch = allocate(plan->device->queues, sizeof *host->scratch);
    return host->scratch ? 0 : -1;
}

static void release(struct op_plan *plan)
{
    struct host_plan *host = (struct host_plan *)plan;

    for (unsigned queue = 0; host->scratch && queue < plan->device->queues; queue++)
        gaussian_scratch_free(&host->scratch[queue]);
    free(host->scratch);
}

static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    const struct blur_job *job = data;
    struct gaussian_scratch *scratch = &((struct host_plan *)plan)->scratch[queue];
    bool is_ref = plan->device->backend == &backend_ref;
    enum isa isa = is_ref ? ISA_PORTABLE : plan->device->host.isa;

    if (job->sparse.in)
        return gaussian_sparse(isa, plan->problem, &job->sparse, scratch);
    if (is_ref)
        return gaussian_reference(plan->problem, &job->dense, &scratch->memory);
    return gaussian_dense(isa, plan->problem, &job->dense, &scratch->memory);
}

const struct implementation blur_cpu = {
    .plan_size = sizeof(struct host_plan),
    .init = init,
    .release = release,
    .run = run,
    .job_size = JOB_SIZE,
};
