/* Times the operations on every device, beside the machine's limits: see tbench(1). */
#ifndef CMD_TBENCH_BENCH_H
#define CMD_TBENCH_BENCH_H

#include "device/engine.h"
#include "op/bench/trial.h"

struct bench_options {
    /* Of cases or their families. With none, all that run by default. */
    char *const *names;
    size_t name_count;

    /* In all of these, 0 leaves the choice to the case. */
    struct bench_sizes sizes;
    uint64_t shrink; /* divides each side */
    uint64_t iterations;
    double seconds; /* for the timed runs of a case on a device */

    bool no_limits;
    bool calibrate;
    bool json;

    /* Is given each line as soon as it is known. */
    int (*print)(const char *line);
};

MUST_CHECK int bench_list(const struct bench_options *options);

/* Goes on after a case that fails or gives a wrong result, and then fails itself. */
MUST_CHECK int bench_run(const struct bench_options *options, struct engine *engine);

#endif
