/* All the cases: tbench's own, and the benchmarks of every operation. */
#ifndef CMD_TBENCH_CATALOG_H
#define CMD_TBENCH_CATALOG_H

#include "cmd/tbench/bench.h"

extern const struct bench_case limit_cases[];
extern const struct bench_case link_cases[];
extern const struct bench_case pipe_cases[];
extern const struct bench_case resident_cases[];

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

#endif
