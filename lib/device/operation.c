#include "device/operation.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/size.h"
#include "device/check/check.h"
#include "device/multi/multi_device.h"

const struct implementation *operation_on(const struct operation *operation,
                                          const struct backend *backend)
{
    if (backend_is_gpu(backend))
        return operation->gpu;
    if (backend == &backend_blas)
        return operation->blas;
    return backend == &backend_ref ? operation->ref : operation->cpu;
}

struct op_plan *op_plan_new(const struct operation *operation, struct device *device,
                            const void *problem)
{
    const struct implementation *implementation =
        device->is_multi ? &multi_implementation : operation_on(operation, device->backend);
    size_t plan_size = size_max(implementation->plan_size, sizeof(struct op_plan));
    size_t problem_offset = size_round_up(plan_size, _Alignof(max_align_t));
    struct op_plan *plan = allocate(1, problem_offset + operation->problem_size);

    if (!plan)
        return NULL;
    *plan =
        (struct op_plan){operation, implementation, device,
                         memcpy((char *)plan + problem_offset, problem, operation->problem_size)};
    if ((implementation->init && implementation->init(plan) < 0) ||
        (implementation == operation->gpu && check_attach(plan) < 0)) {
        op_plan_free(plan);
        return NULL;
    }
    return plan;
}

void op_plan_free(struct op_plan *plan)
{
    if (!plan)
        return;
    check_free(plan->check);
    if (plan->implementation->release)
        plan->implementation->release(plan);
    free(plan);
}

int op_plan_upload(struct op_plan *plan, size_t matrix, size_t first, size_t count,
                   const void *rows)
{
    struct op_plan *check = plan->check ? &plan->check->plan : NULL;

    if (check && check->implementation->upload(check, matrix, first, count, rows) < 0)
        return -1;
    return plan->implementation->upload(plan, matrix, first, count, rows);
}

int op_plan_run(struct op_plan *plan, const void *job, unsigned queue)
{
    struct op_plan *runner = plan->check ? &plan->check->plan : plan;

    return runner->implementation->run(runner, job, queue);
}
