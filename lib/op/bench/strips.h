/* The frame of a benchmark whose results are made in strips of rows, and checked on some rows. */
#ifndef OP_BENCH_STRIPS_H
#define OP_BENCH_STRIPS_H

#include "kernels/common/span.h"
#include "op/bench/trial.h"

enum {
    STRIPS_MAX_PLANES = 3
};

struct strips_job {
    bool by_reference; /* and not by the trial's device */
    unsigned queue;
    size_t frame;
    struct span rows;
    void *out[STRIPS_MAX_PLANES]; /* each at the first of those rows */
};

/* A benchmark's struct has this as its first member. */
struct strips {
    struct trial trial;
    int (*compute)(struct trial *trial, const struct strips_job *job);

    /* The results. */
    enum dtype dtype;
    size_t frames;
    size_t rows;
    size_t row_sizes[STRIPS_MAX_PLANES]; /* in bytes; 0 for a plane that they lack */
    unsigned shift;                      /* later planes have a row for 1 << shift of the first's */

    size_t strip_rows; /* a multiple of 1 << shift */
    struct buffer in;
    struct buffer out;
    struct buffer expected;
};

/* The bytes of all the results. */
size_t strips_size(const struct strips *strips);

/* Makes room for them, and random input. */
MUST_CHECK int strips_start(struct strips *strips, enum dtype dtype, size_t count);

/* A benchmark's functions, or parts of them. */
MUST_CHECK int strips_run(struct trial *trial);
MUST_CHECK int strips_check(struct trial *trial);
void strips_stop(struct trial *trial);

#endif
