/* The plans of one problem on the devices of a multi. */
#include <stdlib.h>

#include "device/multi/state.h"

static const void *functions_of(const struct plans *plans, size_t member)
{
    return member < plans->multi->count ? plans->operation->gpu_functions
                                        : plans->operation->cpu_functions;
}

struct plans *plans_new(struct device *multi, const struct pooled_operation *operation,
                        size_t parts)
{
    struct multi_device *own = multi->state;
    struct plans *plans = allocate(1, sizeof *plans + (own->count + 1) * parts * sizeof(void *));
    void *owner = plans ? allocate(1, operation->owner_size) : NULL;

    if (!owner) {
        free(plans);
        return NULL;
    }
    *plans = (struct plans){own, operation, owner, parts};
    return plans;
}

void plans_free(struct plans *plans)
{
    plans_settle(plans);
    for (size_t i = 0; i < (plans->multi->count + 1) * plans->parts; i++) {
        if (plans->made[i])
            plans->operation->destroy(functions_of(plans, i / plans->parts), plans->made[i]);
    }
    if (plans->operation->release)
        plans->operation->release(plans->owner);
    free(plans->owner);
    free(plans);
}

int plans_run_on(struct plans *plans, size_t member, size_t index, void *task, unsigned queue)
{
    struct member *on = &plans->multi->members[member];
    const void *functions = functions_of(plans, member);
    size_t part = index % plans->parts;
    void **place = &plans->made[member * plans->parts + part];

    pthread_mutex_lock(&on->planning);
    if (!*place)
        *place = plans->operation->create(plans, functions, on->device, part);
    void *plan = *place;
    pthread_mutex_unlock(&on->planning);
    return plan ? plans->operation->run(functions, plan, task, queue) : -1;
}
