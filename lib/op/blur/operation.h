/* What a backend provides for blurring. gaussian.h defines the result. */
#ifndef OP_BLUR_OPERATION_H
#define OP_BLUR_OPERATION_H

#include "device/backend.h"
#include "kernels/blur/gaussian_sparse.h"

/* A backend's plan has this as its first member. */
struct blurring_plan {
    struct device *device;
    const struct gaussian *gaussian; /* borrowed */
};

struct blurring_functions {
    struct offer offer; /* the problem is a struct gaussian_problem */

    /* The bytes of result that a job should have, unless a plane has more. */
    size_t job_size;

    struct blurring_plan *(*create)(struct device *device, const struct gaussian *gaussian);
    void (*destroy)(struct blurring_plan *plan);

    /* These do a job on a queue that the caller has to itself. A backend that lacks the second
     * declines sparse problems. */
    int (*run)(struct blurring_plan *plan, const struct gaussian_job *job, unsigned queue);
    int (*run_sparse)(struct blurring_plan *plan, const struct gaussian_sparse_job *job,
                      unsigned queue);
};

extern const struct blurring_functions ref_blurring;
extern const struct blurring_functions cpu_blurring;
extern const struct blurring_functions gpu_blurring;

#endif
