/* Pixel formats on the processor: by the definition for `ref`, and by rows for `cpu`. */
#include "base/buffer.h"
#include "base/size.h"
#include "kernels/color/recolor_rows.h"
#include "op/color/operation.h"

/* Large enough to amortize a write call, and small enough to be in the cache until then. */
#define JOB_SIZE MIB

struct host_plan {
    struct op_plan plan;
    struct conversion conversion;
};

static int init(struct op_plan *plan)
{
    conversion_init(&((struct host_plan *)plan)->conversion, plan->problem);
    return 0;
}

static int run_ref(struct op_plan *plan, const void *job, unsigned queue)
{
    (void)queue;
    recolor_reference(&((struct host_plan *)plan)->conversion, job);
    return 0;
}

static int run_cpu(struct op_plan *plan, const void *job, unsigned queue)
{
    (void)queue;
    return recolor_rows(plan->device->host.isa, &((struct host_plan *)plan)->conversion, job);
}

const struct implementation color_ref = {
    .plan_size = sizeof(struct host_plan),
    .init = init,
    .run = run_ref,
    .job_size = JOB_SIZE,
};

const struct implementation color_cpu = {
    .plan_size = sizeof(struct host_plan),
    .init = init,
    .run = run_cpu,
    .job_size = JOB_SIZE,
};
