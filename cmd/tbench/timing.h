/* Runs a trial against the clock. */
#ifndef CMD_TBENCH_TIMING_H
#define CMD_TBENCH_TIMING_H

#include "op/bench/trial.h"

/* So many runs; or, if that is 0, as many as take these seconds, and at least three. */
struct time_budget {
    uint64_t iterations;
    double seconds;
};

/* Of one run, in seconds. */
struct timing {
    size_t iterations;
    double median;
    double fastest;
    double slowest;
    double spread; /* between the quartiles, as a share of the median */
};

/* Starts and stops a trial that has been described. A first run is not timed. Its result is
 * checked, and so is that of the last. */
MUST_CHECK int timing_measure(const struct benchmark *benchmark, struct trial *trial,
                              struct time_budget budget, struct timing *timing);

#endif
