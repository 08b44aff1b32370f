/* The descriptor of an operation, and plans, through which it runs on a device.
 *
 * An operation defines two structs. Its problem holds what stays fixed, such as sizes and types.
 * Its job is one piece of work, such as some rows of an image. A plan is a problem prepared on one
 * device, and runs any number of jobs. Selection, several devices, failover, benchmarks and
 * conformance see an operation only through its descriptor. */
#ifndef DEVICE_OPERATION_H
#define DEVICE_OPERATION_H

#include "device/backend.h"

struct bench_case; /* op/bench/case.h */
struct check;      /* device/check/check.h */
struct job_copy;   /* device/multi/job_copy.h */

/* An implementation's own plan has this as its first member. */
struct op_plan {
    const struct operation *operation;
    const struct implementation *implementation;
    struct device *device;
    const void *problem; /* the plan's own shallow copy */
    struct check *check; /* on a GPU: all uploads and jobs pass through it */
};

/* An operation on one backend. Any member may be NULL or 0, except `run`. */
struct implementation {
    /* Why the backend cannot do a problem, or NULL; and the `enum feature` bits that a device needs
     * for it. Neither may load a library or touch a device. */
    const char *(*unsupported)(const void *problem);
    unsigned (*features)(const void *problem);

    size_t plan_size; /* of its own plan, which starts zeroed apart from the first member */
    int (*init)(struct op_plan *plan);
    void (*release)(struct op_plan *plan); /* is also called after `init` has failed */
    int (*upload)(struct op_plan *plan, size_t matrix, size_t first, size_t count,
                  const void *rows);
    int (*run)(struct op_plan *plan, const void *job, unsigned queue);

    /* Hints for the caller that cuts its work into jobs. */
    size_t job_size;       /* the bytes that a job should move */
    size_t efficient_rows; /* a job with fewer rows reads the resident data too often */
    bool wants_batches;    /* a result is slow to fetch, so a job should sum several records */
};

/* A speed in operations a second: of a whole GPU, or of one thread of the processor. */
struct throughput {
    const char *name; /* in the profile and in `tinfo --devices` */

    /* Used until `tbench --calibrate` has measured it. The device need not be open. */
    double (*estimate)(const struct device *device);

    /* If set, the estimate is corrected by the factor that this other one's estimate was off by. */
    const struct throughput *base;
};

/* What a problem demands of whichever device does it. */
struct cost {
    double arithmetic; /* operations; a multiply and an add are two */
    const struct throughput *throughput;
    double effort; /* the time that it takes, as a count of operations at that throughput */
    double bytes_in;
    double bytes_out;
    double resident;      /* bytes that are uploaded once and kept */
    double dispatches;    /* round trips to a GPU, if there are more than the bytes imply */
    double host_seconds;  /* that the processor still spends if a GPU does the work */
    double checked_bytes; /* that the processor reads to check a GPU's result, beyond samples */
};

/* Data that a plan is given once and keeps on its device, such as the B of a product. */
struct resident_data {
    size_t matrices;
    size_t rows;     /* of each */
    size_t row_size; /* in bytes */
};

/* How an operation runs on several devices, each of which is handed tasks. Most operations set only
 * the first two members: then a task is a job, and goes to one device whole. */
struct task_type {
    size_t size; /* a task that is more than a job has the job as its first member */

    /* Points a shallow copy of a task at inputs and outputs that `copy` owns. */
    void (*copy)(const void *problem, void *task, struct job_copy *copy);

    /* Cuts a job into tasks, passes them to multi_plan_run, and joins their results. */
    int (*split)(struct op_plan *plan, const void *job, unsigned queue);

    /* Is called before each attempt at a task, to undo what a device that failed has left. */
    void (*reset)(void *task);

    /* These cut the problem too, into at most `devices` parts that each get a plan of their own.
     * The second turns a copy of the problem into one part. A task then has a device to itself. */
    size_t (*count_parts)(const void *problem, size_t devices);
    void (*select_part)(void *problem, size_t part, size_t parts);
};

struct operation {
    const char *name;
    size_t problem_size;
    struct cost (*cost)(const void *problem);
    const struct throughput *throughputs; /* all that `cost` names; ends with a row of zeros */
    struct resident_data (*resident)(const void *problem); /* NULL if nothing is uploaded */

    /* `ref` defines the result. The last two may be NULL. */
    const struct implementation *ref;
    const struct implementation *cpu;
    const struct implementation *blas;
    const struct implementation *gpu; /* for CUDA and Vulkan alike */

    /* These two are needed only with `gpu`. */
    const struct implementation *check; /* see device/check/check.h */
    struct task_type task;

    const struct bench_case *benchmarks; /* ends with a row of zeros */
};

/* Every operation, and then NULL. The list is in op/operations.c. */
extern const struct operation *const operations[];

/* NULL if the backend lacks the operation. */
const struct implementation *operation_on(const struct operation *operation,
                                          const struct backend *backend);

/* Borrows the device, which is open and supports the problem. Freeing NULL does nothing. */
MUST_CHECK struct op_plan *op_plan_new(const struct operation *operation, struct device *device,
                                       const void *problem);
void op_plan_free(struct op_plan *plan);

/* Gives `count` rows of one resident matrix. Each row is given once, before any job. Several
 * threads may give different rows at once. */
MUST_CHECK int op_plan_upload(struct op_plan *plan, size_t matrix, size_t first, size_t count,
                              const void *rows);

/* Runs a job on a queue that no other thread is using, and returns with the result in the caller's
 * memory. A GPU's result has been checked. After a failure, part of the result may have been
 * written. */
MUST_CHECK int op_plan_run(struct op_plan *plan, const void *job, unsigned queue);

#endif
