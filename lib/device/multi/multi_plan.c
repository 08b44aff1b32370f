/* A plan on several devices: one plan for each part of the problem on each member. */
#include <stdlib.h>
#include <string.h>

#include "device/multi/state.h"

static int init(struct op_plan *plan)
{
    struct multi_plan *own = (struct multi_plan *)plan;
    const struct operation *operation = plan->operation;

    own->implementation = *operation->gpu;
    own->implementation.release = multi_implementation.release;
    own->implementation.upload = multi_implementation.upload;
    own->implementation.run = multi_implementation.run;
    plan->implementation = &own->implementation;

    own->multi = plan->device->state;
    own->parts = operation->task.count_parts
                     ? operation->task.count_parts(plan->problem, multi_width(plan->device))
                     : 1;
    own->plans = allocate((own->multi->count + 1) * own->parts, sizeof(struct op_plan *));
    if (!own->plans)
        return -1;
    if (!operation->resident)
        return 0;
    own->layout = operation->resident(plan->problem);
    return buffer_prepare(&own->resident, own->layout.matrices * own->layout.rows,
                          own->layout.row_size);
}

static void release(struct op_plan *plan)
{
    struct multi_plan *own = (struct multi_plan *)plan;

    multi_plan_wait(own);
    for (size_t i = 0; own->plans && i < (own->multi->count + 1) * own->parts; i++)
        op_plan_free(own->plans[i]);
    free(own->plans);
    buffer_free(&own->resident);
}

static void *resident_row(const struct multi_plan *plan, size_t matrix, size_t row)
{
    return plan->resident.data + (matrix * plan->layout.rows + row) * plan->layout.row_size;
}

static int upload(struct op_plan *plan, size_t matrix, size_t first, size_t count, const void *rows)
{
    const struct multi_plan *own = (struct multi_plan *)plan;

    memcpy(resident_row(own, matrix, first), rows, count * own->layout.row_size);
    return 0;
}

static int run(struct op_plan *plan, const void *job, unsigned queue)
{
    const struct task_type *type = &plan->operation->task;

    /* A task that is a plain job is only read. */
    return type->split ? type->split(plan, job, queue)
                       : multi_plan_run(plan, (void *)job, 1, queue);
}

const struct implementation multi_implementation = {
    .plan_size = sizeof(struct multi_plan),
    .init = init,
    .release = release,
    .upload = upload,
    .run = run,
};

size_t multi_plan_parts(const struct op_plan *plan)
{
    return ((const struct multi_plan *)plan)->parts;
}

static struct op_plan *member_plan_new(const struct multi_plan *whole, struct device *device,
                                       size_t part)
{
    const struct operation *operation = whole->plan.operation;
    void *problem = allocate(1, operation->problem_size);

    if (!problem)
        return NULL;
    memcpy(problem, whole->plan.problem, operation->problem_size);
    if (operation->task.select_part)
        operation->task.select_part(problem, part, whole->parts);

    struct op_plan *plan = op_plan_new(operation, device, problem);
    free(problem);
    for (size_t i = 0; plan && i < whole->layout.matrices; i++) {
        if (op_plan_upload(plan, i, 0, whole->layout.rows, resident_row(whole, i, 0)) < 0) {
            op_plan_free(plan);
            return NULL;
        }
    }
    return plan;
}

int multi_plan_run_on(struct multi_plan *plan, size_t member, size_t index, void *task,
                      unsigned queue)
{
    const struct task_type *type = &plan->plan.operation->task;
    struct member *on = &plan->multi->members[member];
    size_t part = index % plan->parts;
    struct op_plan **place = &plan->plans[member * plan->parts + part];

    pthread_mutex_lock(&on->planning);
    if (!*place)
        *place = member_plan_new(plan, on->device, part);

    struct op_plan *member_plan = *place;
    pthread_mutex_unlock(&on->planning);
    if (!member_plan)
        return -1;
    if (type->reset)
        type->reset(task);
    return op_plan_run(member_plan, task, queue);
}
