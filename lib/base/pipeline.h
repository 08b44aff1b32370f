/* Overlaps reading, computing and writing, and keeps the order.
 *
 * A job passes through three stages in one of the caller's slots, which hold its buffers. Each
 * worker thread takes whichever stage is free, so a job's data mostly stays in one core's cache
 * and memory is bounded by the slots. */
#ifndef BASE_PIPELINE_H
#define BASE_PIPELINE_H

#include <stdbool.h>

#include "base/pool.h"

/* With two slots each, a worker that finishes early goes on to a new job instead of waiting. */
enum {
    PIPELINE_SLOTS_PER_WORKER = 2
};

struct pipeline {
    /* One at a time: loads the next job into a slot, or sets *ended. */
    int (*read)(void *context, unsigned slot, bool *ended);
    /* On all workers at once. */
    int (*compute)(void *context, unsigned slot, unsigned worker);
    /* One at a time, in the order of reading. */
    int (*write)(void *context, unsigned slot);
    void *context;
    /* At most the pool's threads. There are workers * PIPELINE_SLOTS_PER_WORKER slots. */
    unsigned workers;
};

/* Runs to the end or to the first failure. A single worker leaves the pool free for `compute`. */
MUST_CHECK int pipeline_run(const struct pipeline *pipeline, struct pool *pool);

#endif
