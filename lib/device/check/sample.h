/* Checks that compute pieces of a GPU's result again on the processor. */
#ifndef DEVICE_CHECK_SAMPLE_H
#define DEVICE_CHECK_SAMPLE_H

#include "base/dtype.h"
#include "device/check/check.h"
#include "kernels/common/span.h"
#include "stream/runs.h"

/* A job's result as a run of units, such as rows, that the processor can compute apart. */
struct sample_space {
    size_t length; /* not 0 */
    double margin; /* a piece takes as long as this many units more than it has */
    double share;  /* of the problem's effort, that the job takes */

    /* Where a fault is most likely to show. If this is empty it is the last unit, which a job that
     * was cut short lacks. */
    struct span focus;
    bool is_suspect; /* then the focus is checked now, and paid for by fewer samples later */
    bool is_blank;   /* then a card that computes nothing would pass too */

    /* Computes some units, and fails by check_fail if the GPU's differ. */
    int (*compare)(struct check *check, const void *job, struct span units, unsigned queue);
};

/* Compares as much of a finished job as the budget allows. That may be nothing, once a job of this
 * plan that is not blank has passed. */
MUST_CHECK int sample_check(struct check *check, const void *job, unsigned queue,
                            struct sample_space space);

/* Runs the job on the GPU first. */
MUST_CHECK int sample_run(struct check *check, const void *job, unsigned queue,
                          struct sample_space space);

/* For a sparse result, in which most units hold nothing, and which is empty if the GPU has dropped
 * the job. `lit` is a unit that holds something, or is empty if there is none. Keep `last_lit` from
 * job to job, and start with SAMPLE_ANYWHERE. */
#define SAMPLE_ANYWHERE ((struct span){0, SIZE_MAX})
void sample_focus(struct sample_space *space, struct span lit, struct span *last_lit);

/* Fails unless the runs ascend, and lie from `first` up to `end`. */
MUST_CHECK int sample_check_runs(const struct check *check, const struct runs *runs, uint64_t first,
                                 uint64_t end);

/* A random number below `limit`, which is not 0. */
size_t sample_random(struct check *check, size_t limit);

/* Compares `size` bytes of u8, u16, f32 or f64, within what tensorutils-gpu(7) allows. */
MUST_CHECK int sample_compare(const struct check *check, enum dtype dtype, const void *found,
                              const void *expected, size_t size);

#endif
