/* Benchmarks, and trials: a trial is one case on one device. tbench times them, and the
 * conformance suite runs them at small sizes. Both check their results. */
#ifndef OP_BENCH_TRIAL_H
#define OP_BENCH_TRIAL_H

#include "base/buffer.h"
#include "base/dtype.h"
#include "base/size.h"
#include "device/operation.h"
#include "op/bench/case.h"

/* What one run does. What does not apply is 0. */
struct amounts {
    double flops;
    double pixels; /* of the input; or voxels */
    double frame_sets;
    double round_trips;
    double read; /* bytes */
    double written;
    double kept;      /* of those read, the bytes that a GPU holds from before */
    enum limit bound; /* that applies on the processor, besides memory */
};

struct trial;

enum bench_target {
    TARGET_ANY,       /* each device whose backend has the operation */
    TARGET_PROCESSOR, /* `cpu` alone */
    TARGET_GPU,
};

struct benchmark {
    size_t size; /* of its struct, which has a struct trial as its first member */
    enum bench_target target;

    /* Sets `work`, and calls trial_use for each operation. Takes no memory. */
    void (*describe)(struct trial *trial);

    /* Makes the input and the plans. */
    int (*start)(struct trial *trial);
    int (*run)(struct trial *trial);

    /* Fails unless the last run's result is right, and then poisons that result. */
    int (*check)(struct trial *trial);

    /* Is called after `start`, even if that has failed. May be NULL. */
    void (*stop)(struct trial *trial);
};

struct trial {
    const void *variant;
    struct bench_sizes sizes;
    uint64_t shrink; /* by which those have been divided */
    struct device *device;
    struct device *reference; /* `ref` */

    bool thorough; /* check all of the result, and cut it into many small jobs */

    struct amounts work;
    bool exact;           /* even a GPU must give the bits of `ref` */
    bool lacking;         /* the backend has no such operation */
    const char *obstacle; /* why it cannot do this case */
    double plan_seconds;  /* for a product: to take in B, which is no part of a run */

    /* What trial_use was last asked. A run does that problem once for each of sizes.frames. */
    const struct operation *operation;
    const void *problem;
    size_t job_size; /* as its implementation prefers; never 0 */
};

/* Declares that the trial runs this problem, which it borrows. Sets the obstacle if there is one.
 */
void trial_use(struct trial *trial, const struct operation *operation, const void *problem);

/* For an amount that is none of the sizes. It shrinks as an area would, and stays above 0. */
static inline size_t trial_shrunk(const struct trial *trial, size_t amount)
{
    return size_div_up(size_div_up(amount, trial->shrink), trial->shrink);
}

/* Does jobs in the workers of a pipeline, one for each of the device's queues but at most
 * `workers`. */
typedef int trial_job(struct trial *trial, size_t index, unsigned queue);
MUST_CHECK int trial_parallel_for(struct trial *trial, size_t count, size_t workers,
                                  trial_job *job);

/* Integers with all their bits random, or floats from -1 to 1. Equal keys give equal numbers. */
MUST_CHECK int trial_random(const struct trial *trial, struct buffer *data, enum dtype dtype,
                            size_t count, uint64_t key);

/* Sets the size of a result, and fills it with 0xff, which as floats is NaN. */
MUST_CHECK int trial_result(struct buffer *result, size_t count, size_t size);
void trial_poison(struct buffer *result);

/* The processor must give the same bits. Unless `exact`, a GPU may be off by 1, or in floats 1e-5.
 */
MUST_CHECK int trial_compare(const struct trial *trial, enum dtype dtype, const void *got,
                             const void *expected, size_t size);

#define fail_wrong(...) fail("wrong result: " __VA_ARGS__)

#endif
