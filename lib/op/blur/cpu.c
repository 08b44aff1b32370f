/* Blurring on the processor. Sparse work has one method, which `ref` runs in portable C. */
#include <stdlib.h>

#include "op/blur/operation.h"

/* A job's result stays in the level 2 cache until it is written. */
#define JOB_SIZE (256 * KIB)

struct host_blurring {
    struct blurring_plan plan;
    struct gaussian_scratch scratch[]; /* for each queue */
};

static struct gaussian_scratch *scratch_of(struct blurring_plan *plan, unsigned queue)
{
    return &((struct host_blurring *)plan)->scratch[queue];
}

static struct blurring_plan *create(struct device *device, const struct gaussian *gaussian)
{
    struct host_blurring *host = allocate(1, sizeof *host + device->queues * sizeof *host->scratch);

    if (!host)
        return NULL;
    host->plan = (struct blurring_plan){device, gaussian};
    return &host->plan;
}

static void destroy(struct blurring_plan *plan)
{
    for (unsigned queue = 0; queue < plan->device->queues; queue++)
        gaussian_scratch_free(scratch_of(plan, queue));
    free(plan);
}

static int run_ref(struct blurring_plan *plan, const struct gaussian_job *job, unsigned queue)
{
    return gaussian_reference(plan->gaussian, job, &scratch_of(plan, queue)->memory);
}

static int run_cpu(struct blurring_plan *plan, const struct gaussian_job *job, unsigned queue)
{
    return gaussian_dense(plan->device->host.isa, plan->gaussian, job,
                          &scratch_of(plan, queue)->memory);
}

static int run_sparse(struct blurring_plan *plan, const struct gaussian_sparse_job *job,
                      unsigned queue)
{
    enum isa isa = plan->device->backend == &backend_ref ? ISA_PORTABLE : plan->device->host.isa;

    return gaussian_sparse(isa, plan->gaussian, job, scratch_of(plan, queue));
}

const struct blurring_functions ref_blurring = {.job_size = JOB_SIZE,
                                                .create = create,
                                                .destroy = destroy,
                                                .run = run_ref,
                                                .run_sparse = run_sparse};
const struct blurring_functions cpu_blurring = {.job_size = JOB_SIZE,
                                                .create = create,
                                                .destroy = destroy,
                                                .run = run_cpu,
                                                .run_sparse = run_sparse};
