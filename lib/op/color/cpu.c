/* Pixel formats on the processor: by the definition for `ref`, and by rows for `cpu`. */
#include <stdlib.h>

#include "base/buffer.h"
#include "base/size.h"
#include "kernels/color/recolor_rows.h"
#include "op/color/operation.h"

/* Long enough to repay a write, and still near in the cache when it is written. */
#define JOB_SIZE MIB

struct host_coloring {
    struct coloring_plan plan;
    struct recipe recipe;
};

static struct coloring_plan *create(struct device *device, const struct recolor_problem *problem)
{
    struct host_coloring *host = allocate(1, sizeof *host);

    if (!host)
        return NULL;
    host->plan.device = device;
    recipe_init(&host->recipe, problem);
    return &host->plan;
}

static void destroy(struct coloring_plan *plan)
{
    free(plan);
}

static int run_ref(const struct coloring_plan *plan, const struct recolor_job *job, unsigned queue)
{
    (void)queue;
    recolor_reference(&((const struct host_coloring *)plan)->recipe, job);
    return 0;
}

static int run_cpu(const struct coloring_plan *plan, const struct recolor_job *job, unsigned queue)
{
    (void)queue;
    return recolor_rows(plan->device->host.isa, &((const struct host_coloring *)plan)->recipe, job);
}

const struct coloring_functions ref_coloring = {
    .job_size = JOB_SIZE, .create = create, .destroy = destroy, .run = run_ref};
const struct coloring_functions cpu_coloring = {
    .job_size = JOB_SIZE, .create = create, .destroy = destroy, .run = run_cpu};
