/* No case of tbench can be timed for work that it has not done.
 *
 * Usage: bench [BACKEND]
 * Names each case that it has tried on the backend's first device; by default, on cpu. */

#include <string.h>

#include "cmd/tbench/bench.h"
#include "tests/lib/check.h"

enum {
    SHRINK = 64,
    ITERATIONS = 2,
    ALL_RUNS = ITERATIONS + 1 /* the first is not timed */
};

static struct device *device;
static struct device *reference;
static const struct benchmark *honest;
static unsigned runs_left;

static int run_and_then_idle(struct trial *trial)
{
    if (runs_left == 0)
        return 0;
    runs_left--;
    return honest->run(trial);
}

static struct trial *describe(const struct bench_case *each)
{
    const struct bench_options options = {.sizes.moving = 0.1};
    struct bench_sizes sizes = catalog_sizes(&options, each, (struct shrinking){1, SHRINK});
    struct trial *trial = allocate(1, each->benchmark->size);

    CHECK(trial);
    *trial = (struct trial){each->variant, sizes, SHRINK, device, reference};
    each->benchmark->describe(trial);
    return trial;
}

static bool can_run(const struct bench_case *each)
{
    if (each->benchmark->target == (device_is_gpu(device) ? TARGET_PROCESSOR : TARGET_GPU))
        return false;

    struct trial *trial = describe(each);
    bool can = !trial->obstacle;
    free(trial);
    return can;
}

static int time_case(const struct bench_case *each, unsigned honest_runs)
{
    struct trial *trial = describe(each);
    struct benchmark idling = *each->benchmark;
    struct timing timing;

    honest = each->benchmark;
    runs_left = honest_runs;
    idling.run = run_and_then_idle;

    int status = timing_measure(&idling, trial, (struct time_budget){ITERATIONS}, &timing);
    free(trial);
    CHECK(status < 0 || timing.iterations == ITERATIONS);
    return status;
}

static void check_case(const struct bench_case *each)
{
    puts(each->name);
    fflush(stdout);
    CHECK(time_case(each, ALL_RUNS) == 0);
    for (unsigned honest_runs = 0; honest_runs < 2; honest_runs++) {
        CHECK(time_case(each, honest_runs) < 0);
        CHECK(strstr(error_last()->text, "wrong result"));
    }
}

static struct device *open_device(struct engine *engine, const char *backend)
{
    struct device_entry *entry;
    size_t count;

    CHECK(engine_list(engine, &entry, &count) == 0);
    for (; strcmp(entry->device.backend->name, backend) != 0; entry++)
        CHECK(--count > 0);
    CHECK(inventory_open(entry) == 0);
    return &entry->device;
}

int main(int argc, char **argv)
{
    struct pool *pool = pool_new(2);
    struct engine *engine = pool ? engine_new(&(struct engine_options){0}, pool) : NULL;
    const struct bench_case *each;

    CHECK(engine);
    device = open_device(engine, argc > 1 ? argv[1] : "cpu");
    reference = open_device(engine, "ref");
    for (size_t i = 0; (each = catalog_at(i)); i++) {
        if (can_run(each))
            check_case(each);
    }
    engine_free(engine);
    pool_free(pool);
    return 0;
}
