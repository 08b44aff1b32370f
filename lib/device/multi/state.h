/* What the files of the device multi share.
 *
 * Each pooled_OPERATION.c cuts a job into tasks, and says how to make a plan on one device, run a
 * task there, and copy it. dispatcher.c does the rest, alike for all. */
#ifndef DEVICE_MULTI_STATE_H
#define DEVICE_MULTI_STATE_H

#include "device/multi/job_copy.h"
#include "device/multi/multi_device.h"
#include "op/blur/operation.h"
#include "op/color/operation.h"
#include "op/matmul/operation.h"
#include "op/motion/operation.h"
#include "op/rays/operation.h"
#include "op/scale/operation.h"
#include "op/views/operation.h"

struct member {
    struct device *device;
    pthread_mutex_t planning; /* held while its plans are looked up or made */
    bool lost;
};

struct multi_device {
    struct device device;
    enum strategy strategy;
    size_t count;

    /* After the last member comes the fallback, whose device may be NULL. */
    struct member members[MULTI_MAX_DEVICES + 1];

    /* These guard what follows, and the members' `lost`. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct dispatcher
        *dispatchers[2]; /* once hired: of a worker a queue, and of a worker a device */
    size_t running;      /* tasks */
    size_t lost;
    bool broken;        /* memory or threads ran out in handing out work */
    struct error error; /* why it broke, or else why the last member was lost */

    /* The tables of the GPUs, with the multi's functions in them. */
    struct matmul_functions matmul;
    struct scaling_functions scaling;
    struct coloring_functions coloring;
    struct blurring_functions blurring;
    struct motion_functions motion;
    struct views_functions views;
    struct rays_functions rays;
};

static inline bool multi_races(const struct multi_device *multi)
{
    return multi->strategy == STRATEGY_FIRST_COMPLETE && multi->count > 1;
}

/* Into how many parts a problem is cut that a job would otherwise have one whole device for. */
static inline size_t pool_parts(const struct multi_device *multi)
{
    return multi_races(multi) ? 1 : multi->count;
}

struct plans;

/* `functions` is the table of the device at hand: one of the first two members. */
struct pooled_operation {
    const void *gpu_functions;
    const void *cpu_functions;
    bool takes_whole_device;
    size_t owner_size;
    size_t task_size;

    void *(*create)(const struct plans *plans, const void *functions, struct device *device,
                    size_t part);
    void (*destroy)(const void *functions, void *plan);

    /* May be called again for the same task, after a device has failed in the middle of it. */
    int (*run)(const void *functions, void *plan, void *task, unsigned queue);

    /* Points a copy of a task at memory of the copy's own. */
    void (*replicate)(const struct plans *plans, void *task, struct job_copy *copy);

    /* Frees what the owner holds. May be NULL. */
    void (*release)(void *owner);
};

/* The plans of one problem: one for each part on each device, made when it is first needed. */
struct plans {
    struct multi_device *multi;
    const struct pooled_operation *operation;
    void *owner; /* the one plan that the multi's caller sees */
    size_t parts;
    size_t running; /* tasks, under the multi's lock */
    void *made[];
};

/* The owner starts all zero, and is freed with the plans. */
MUST_CHECK struct plans *plans_new(struct device *multi, const struct pooled_operation *operation,
                                   size_t parts);
void plans_free(struct plans *plans);

/* Runs an array of tasks, side by side. Where there are several parts, task i is of part i. The
 * fallback, if it comes to that, uses the caller's queue. */
MUST_CHECK int plans_run(struct plans *plans, void *tasks, size_t count, unsigned queue);

/* Runs one on one device. For dispatcher.c. */
MUST_CHECK int plans_run_on(struct plans *plans, size_t member, size_t index, void *task,
                            unsigned queue);

/* Waits for devices that are still at a race that they have lost. */
void plans_settle(const struct plans *plans);

/* Ends its threads and frees it. */
void dispatcher_free(struct dispatcher *dispatcher);

/* Each fills in its table. */
void pooled_matmul(struct matmul_functions *functions);
void pooled_scaling(struct scaling_functions *functions);
void pooled_coloring(struct coloring_functions *functions);
void pooled_blurring(struct blurring_functions *functions);
void pooled_motion(struct motion_functions *functions);
void pooled_views(struct views_functions *functions);
void pooled_rays(struct rays_functions *functions);

#endif
