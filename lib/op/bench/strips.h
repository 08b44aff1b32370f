/* A ready-made benchmark for an operation whose results are rows. It makes random input and the
 * plans, runs strips of rows side by side, and compares rows with those of `ref`. */
#ifndef OP_BENCH_STRIPS_H
#define OP_BENCH_STRIPS_H

#include "kernels/common/span.h"
#include "op/bench/trial.h"

enum {
    STRIPS_MAX_PLANES = 3
};

struct strips_job {
    bool by_reference;    /* and not by the trial's device */
    struct op_plan *plan; /* on that device; NULL if the operation has no problem */
    unsigned queue;
    size_t frame;
    struct span rows;
    void *out[STRIPS_MAX_PLANES]; /* each at the first of those rows */
};

/* A benchmark's struct has this as its first member. Its `describe` sets all up to `strip_rows`. */
struct strips {
    struct trial trial;
    int (*compute)(struct trial *trial, const struct strips_job *job);

    /* The input. */
    enum dtype in_dtype;
    size_t in_count; /* of elements in all frames */

    /* The results. */
    enum dtype dtype;
    size_t frames;
    size_t rows;
    size_t row_sizes[STRIPS_MAX_PLANES]; /* in bytes; 0 for a plane that they lack */
    unsigned shift;                      /* later planes have a row for 1 << shift of the first's */

    size_t strip_rows; /* a multiple of 1 << shift; or 0, to follow the trial's job size */
    struct op_plan *plan;
    struct op_plan *reference;
    struct buffer in;
    struct buffer out;
    struct buffer expected;
};

/* The bytes of all the results. */
size_t strips_size(const struct strips *strips);

/* A benchmark's functions, or parts of them. */
MUST_CHECK int strips_start(struct trial *trial);
MUST_CHECK int strips_run(struct trial *trial);
MUST_CHECK int strips_check(struct trial *trial);
void strips_stop(struct trial *trial);

/* clang-format off */
#define STRIPS_BENCHMARK(type, describe) \
    {sizeof(type), TARGET_ANY, describe, strips_start, strips_run, strips_check, strips_stop}
/* clang-format on */

#endif
