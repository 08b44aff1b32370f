/* What a backend provides for scaling one plane of a picture. resample.h defines the result. */
#ifndef OP_SCALE_OPERATION_H
#define OP_SCALE_OPERATION_H

#include "device/backend.h"
#include "kernels/scale/resample.h"

/* A backend's plan has this as its first member. It holds the weights on the device. */
struct scaling_plan {
    struct device *device;
};

struct scaling_functions {
    struct offer offer; /* the problem is a struct resample_problem */

    /* The bytes of input and output together that a job should have. */
    size_t job_size;

    struct scaling_plan *(*create)(struct device *device, const struct resample_problem *problem);
    void (*destroy)(struct scaling_plan *plan);

    /* Does a job on a queue that the caller has to itself. */
    int (*run)(const struct scaling_plan *plan, const struct resample_job *job, unsigned queue);
};

extern const struct scaling_functions ref_scaling;
extern const struct scaling_functions cpu_scaling;
extern const struct scaling_functions gpu_scaling;

#endif
