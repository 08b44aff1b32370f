/* What a backend provides for converting between pixel formats. recolor.h defines the result. */
#ifndef OP_COLOR_OPERATION_H
#define OP_COLOR_OPERATION_H

#include "device/backend.h"
#include "kernels/color/recolor.h"

/* A backend's plan has this as its first member. */
struct coloring_plan {
    struct device *device;
};

struct coloring_functions {
    struct offer offer; /* the problem is a struct recolor_problem */

    /* The bytes of input and output together that a job should have. */
    size_t job_size;

    struct coloring_plan *(*create)(struct device *device, const struct recolor_problem *problem);
    void (*destroy)(struct coloring_plan *plan);

    /* Does a job on a queue that the caller has to itself. */
    int (*run)(const struct coloring_plan *plan, const struct recolor_job *job, unsigned queue);
};

extern const struct coloring_functions ref_coloring;
extern const struct coloring_functions cpu_coloring;
extern const struct coloring_functions gpu_coloring;

#endif
