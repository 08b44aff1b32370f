/* Several GPUs that act as one device, with the processor as a fallback.
 *
 * A plan on such a device hands each task to a member, by a strategy of base/schedule.h. When a
 * member fails, there is one warning and the task goes to another member, or to the fallback if
 * none is left. The caller sees only the result. */
#ifndef DEVICE_MULTI_MULTI_DEVICE_H
#define DEVICE_MULTI_MULTI_DEVICE_H

#include "base/schedule.h"
#include "device/operation.h"

enum {
    MULTI_MAX_DEVICES = 2 * BACKEND_MAX_DEVICES
};

struct multi_device_options {
    struct device *const *members; /* open, and borrowed; each supports every problem to come */
    size_t count;                  /* 1 to MULTI_MAX_DEVICES */
    enum strategy strategy;
    struct device *fallback; /* an open `cpu`; or NULL, to fail when the last member does */
};

/* Free it after its plans and before its members. It serves one operation at a time. Two that are
 * in use at the same time must not share a member. */
MUST_CHECK struct device *multi_device_new(const struct multi_device_options *options);
void multi_device_free(struct device *device);

/* Implements any operation on such a device. For op_plan_new. */
extern const struct implementation multi_implementation;

/* The rest is for `split` of a struct task_type. */

/* Whether every member runs its own copy of each task, and the first result counts. */
bool multi_races(const struct device *device);

/* Into how many tasks a job must be cut to occupy every member. It is 1 in a race. */
size_t multi_width(const struct device *device);

/* The number of parts that the plan's problem has been cut into. */
size_t multi_plan_parts(const struct op_plan *plan);

/* Runs an array of tasks side by side. Where there are several parts, task i belongs to part i. The
 * fallback uses the caller's queue. */
MUST_CHECK int multi_plan_run(struct op_plan *plan, void *tasks, size_t count, unsigned queue);

#endif
