/* Times the operations on every device, beside the machine's limits: see tbench(1). */
#ifndef CMD_TBENCH_BENCH_H
#define CMD_TBENCH_BENCH_H

#include "device/engine.h"
#include "device/select/profile.h"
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
};

/* bench.c */
MUST_CHECK int bench_list(const struct bench_options *options);

/* Goes on after a case that fails or gives a wrong result, and then fails itself. */
MUST_CHECK int bench_run(const struct bench_options *options, struct engine *engine);

/* catalog.c: all the cases, which are tbench's own and the benchmarks of every operation. */
extern const struct bench_case limit_cases[];
extern const struct bench_case link_cases[];
extern const struct bench_case pipe_cases[];

/* NULL after the last. A limit comes before the cases that it bounds. */
const struct bench_case *catalog_at(size_t index);

/* Fails if a name matches no case, or a size is too large. */
MUST_CHECK int catalog_check(const struct bench_options *options);

bool catalog_chooses(const struct bench_options *options, const struct bench_case *each);

/* The sizes of a case: those of the options, else its own. Each kind has its sides divided. */
struct shrinking {
    uint64_t given;
    uint64_t own;
};

struct bench_sizes catalog_sizes(const struct bench_options *options, const struct bench_case *each,
                                 struct shrinking shrinking);

/* timing.c */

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

/* report.c prints lines on standard output: a table for people, or JSON Lines. */
struct outcome {
    const struct bench_case *of;
    const struct device_entry *on;
    const struct trial *trial; /* if it has an obstacle, nothing below is set */
    const char *error;         /* if this is set, nothing below is */
    struct timing timing;
    enum limit limit; /* the one that it comes closest to, if any is known */
    double share;
};

MUST_CHECK int report_case(const struct bench_options *options, const struct bench_case *each);

/* `obstacle` says why it is not timed, or is NULL. */
MUST_CHECK int report_device(const struct bench_options *options, const struct device_entry *entry,
                             const char *obstacle);

MUST_CHECK int report_heading(const struct bench_options *options);
MUST_CHECK int report_outcome(const struct bench_options *options, const struct outcome *outcome);
MUST_CHECK int report_profile(const struct bench_options *options, const char *path);

/* calibration.c turns timings into the rates of this machine's profile. */

/* Lists every device, with the rates that the saved profile has for it. */
MUST_CHECK int calibration_start(struct profile *profile, struct engine *engine);

/* Takes the seconds of one run of a trial, on all queues and with transfers. */
void calibration_add_run(struct profile *profile, const struct trial *trial, double seconds);

/* Takes how long a device took to start and, for a GPU, the rates of its link that are not 0. */
void calibration_add_device(struct profile *profile, const struct device_entry *entry,
                            const double rates[LIMIT_COUNT]);

#endif
