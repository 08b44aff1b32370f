/* The lines that tbench prints: a table for people, or JSON Lines. */
#ifndef CMD_TBENCH_REPORT_H
#define CMD_TBENCH_REPORT_H

#include "cmd/tbench/bench.h"
#include "cmd/tbench/timing.h"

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

#endif
