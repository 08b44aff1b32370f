/* Checks of a GPU's results. tensorutils-gpu(7) says what they catch.
 *
 * An operation's check is a struct implementation whose plan begins with a struct check. Every plan
 * on a GPU gets one. It sees each upload, and its `run` passes each job on to the GPU and then
 * checks the result. So a check knows nothing of how a GPU does the work. */
#ifndef DEVICE_CHECK_CHECK_H
#define DEVICE_CHECK_CHECK_H

#include "base/buffer.h"
#include "device/gpu/gpu.h"
#include "device/operation.h"

struct check {
    struct op_plan plan; /* with the problem and the device of `gpu` */
    struct op_plan *gpu;
    struct cost cost;
    struct buffer scratch[GPU_MAX_QUEUES]; /* for the operation */

    /* The rest belongs to this folder, and the lock guards it. */
    pthread_mutex_t lock;
    struct device processor;
    struct op_plan *cpu;
    bool has_passed; /* a sample */
    double credit;   /* what samples may still take, as a share of the problem */
    uint64_t draws;
};

/* For op_plan_new and op_plan_free. Freeing NULL does nothing. */
MUST_CHECK int check_attach(struct op_plan *gpu);
void check_free(struct check *check);

MUST_CHECK int check_run_on_gpu(struct check *check, const void *job, unsigned queue);

/* Says what share of the problem the GPU has just done, so that its rate can be learned. */
void check_count(struct check *check, double share);

/* Takes so many seconds from the device's allowance for checking whole jobs, if it has them. */
bool check_afford_whole(struct check *check, double seconds);

/* The same problem on `cpu`. The check owns the plan, and makes it when it is first needed. */
MUST_CHECK struct op_plan *check_processor_plan(struct check *check);
MUST_CHECK int check_run_on_processor(struct check *check, const void *job, unsigned queue);

/* Sets ERROR_DEVICE, so that another device does the work, and remembers that the card failed. */
PRINTF_LIKE(2, 3) void check_set_wrong(const struct check *check, const char *format, ...);
#define check_fail(...) (check_set_wrong(__VA_ARGS__), -1)

#endif
