#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/tbench/bench.h"
#include "device/select/failure.h"

enum {
    LEAST_ITERATIONS = 3
};

static int compare_times(const void *a, const void *b)
{
    double first = *(const double *)a;
    double second = *(const double *)b;

    return (first > second) - (first < second);
}

static double quantile(const double *sorted, size_t count, double share)
{
    double place = share * (double)(count - 1);
    double low = sorted[(size_t)place];

    return low + (place - floor(place)) * (sorted[(size_t)ceil(place)] - low);
}

static struct timing summarize(double *times, size_t count)
{
    qsort(times, count, sizeof *times, compare_times);

    double median = quantile(times, count, 0.5);
    double between = quantile(times, count, 0.75) - quantile(times, count, 0.25);
    return (struct timing){count, median, times[0], times[count - 1], between / median};
}

static int repeat(const struct benchmark *benchmark, struct trial *trial, struct time_budget budget,
                  struct buffer *times)
{
    double deadline = clock_seconds() + budget.seconds;

    for (uint64_t done = 1;; done++) {
        double began = clock_seconds();

        if (benchmark->run(trial) < 0)
            return -1;

        double ended = clock_seconds();
        /* A coarse clock may not have moved, and rates are found by dividing. */
        double seconds = fmax(ended - began, 1e-9);
        if (buffer_append(times, &seconds, sizeof seconds) < 0)
            return -1;
        if (budget.iterations > 0 ? done == budget.iterations
                                  : done >= LEAST_ITERATIONS && ended >= deadline)
            return 0;
    }
}

/* The system would promise the memory, and then kill the process for using it. */
static int check_memory(const struct trial *trial)
{
    double present = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double needed = trial->work.read + trial->work.written;

    if (needed > present)
        return fail("found %.3g GB of data, expected no more than the %.3g GB of memory",
                    needed / 1e9, present / 1e9);
    return 0;
}

static int check(const struct benchmark *benchmark, struct trial *trial)
{
    if (benchmark->check(trial) == 0)
        return 0;
    if (device_is_gpu(trial->device) && error_last()->kind == ERROR_DATA)
        failure_remember(trial->device);
    return -1;
}

int timing_measure(const struct benchmark *benchmark, struct trial *trial,
                   struct time_budget budget, struct timing *timing)
{
    struct buffer times = {0};

    if (check_memory(trial) < 0)
        return -1;

    bool well = benchmark->start(trial) == 0 && benchmark->run(trial) == 0 &&
                check(benchmark, trial) == 0 && repeat(benchmark, trial, budget, &times) == 0 &&
                check(benchmark, trial) == 0;
    if (well)
        *timing = summarize((void *)times.data, times.size / sizeof(double));
    if (benchmark->stop)
        benchmark->stop(trial);
    buffer_free(&times);
    return well ? 0 : -1;
}
