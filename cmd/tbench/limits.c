/* What the processor can do at best, on all threads: arithmetic, and moving memory. */
#include <string.h>

#include "base/size.h"
#include "cmd/tbench/bench.h"
#include "kernels/peak/peak.h"

/* Beyond the caches, which grow with the cores. */
#define MEMORY_A_THREAD (16 * MIB)
#define LEAST_MEMORY (256 * MIB)
#define MOST_MEMORY (2 * GIB)

/* About 10 ms. Sums of f32 stay exact. */
enum {
    ROUNDS = 1 << 22
};

struct limit_trial {
    struct trial trial;
    const struct peak_kernels *kernels;
    size_t amount; /* for each thread: rounds, or bytes */
    double results[POOL_MAX_THREADS];
    struct buffer from;
    struct buffer to;
};

static const struct peak_arithmetic *arithmetic_of(const struct limit_trial *limit)
{
    return limit->trial.work.bound == LIMIT_F32 ? &limit->kernels->f32 : &limit->kernels->f64;
}

static void describe_arithmetic(struct trial *trial)
{
    struct limit_trial *limit = (struct limit_trial *)trial;

    limit->kernels = peak_kernels_for(trial->device->host.isa);
    limit->amount = trial_shrunk(trial, ROUNDS);
    trial->work.bound = *(const enum limit *)trial->variant;
    trial->work.flops =
        2.0 * (double)(limit->amount * arithmetic_of(limit)->sums * trial->device->queues);
}

static int start_nothing(struct trial *trial)
{
    (void)trial;
    return 0;
}

static int add_up(struct trial *trial, size_t index, unsigned queue)
{
    struct limit_trial *limit = (struct limit_trial *)trial;

    (void)queue;
    limit->results[index] = arithmetic_of(limit)->run(limit->amount, 1);
    return 0;
}

static int run_arithmetic(struct trial *trial)
{
    return trial_parallel_for(trial, trial->device->queues, SIZE_MAX, add_up);
}

static int check_results(struct limit_trial *limit, double expected)
{
    for (unsigned i = 0; i < limit->trial.device->queues; i++) {
        if (limit->results[i] != expected)
            return fail_wrong("found %.17g, expected %.17g", limit->results[i], expected);
        limit->results[i] = 0;
    }
    return 0;
}

static int check_arithmetic(struct trial *trial)
{
    struct limit_trial *limit = (struct limit_trial *)trial;

    return check_results(limit, (double)(limit->amount * arithmetic_of(limit)->sums));
}

static bool copies(const struct trial *trial)
{
    return *(const enum limit *)trial->variant == LIMIT_COPY;
}

static void describe_memory(struct trial *trial)
{
    struct limit_trial *limit = (struct limit_trial *)trial;
    size_t threads = trial->device->queues;
    size_t size =
        trial_shrunk(trial, size_clamp(threads * MEMORY_A_THREAD, LEAST_MEMORY, MOST_MEMORY));

    limit->kernels = peak_kernels_for(trial->device->host.isa);
    limit->amount =
        size_round_up(size_max(size / threads / (1 + copies(trial)), 1), PEAK_READ_UNIT);
    trial->work.read = (double)(limit->amount * threads);
    trial->work.written = copies(trial) ? trial->work.read : 0;
}

/* Each thread touches its part first, so that it lies near. */
static int fill_part(struct trial *trial, size_t index, unsigned queue)
{
    struct limit_trial *limit = (struct limit_trial *)trial;
    uint64_t *words = (void *)(limit->from.data + index * limit->amount);

    (void)queue;
    for (size_t i = 0; i < limit->amount / sizeof *words; i++)
        words[i] = i;
    return 0;
}

static int start_memory(struct trial *trial)
{
    struct limit_trial *limit = (struct limit_trial *)trial;

    if (buffer_prepare(&limit->from, trial->device->queues, limit->amount) < 0 ||
        buffer_prepare(&limit->to, copies(trial), limit->from.size) < 0)
        return -1;
    return trial_parallel_for(trial, trial->device->queues, SIZE_MAX, fill_part);
}

static int move_part(struct trial *trial, size_t index, unsigned queue)
{
    struct limit_trial *limit = (struct limit_trial *)trial;
    const unsigned char *from = limit->from.data + index * limit->amount;

    (void)queue;
    if (copies(trial))
        memcpy(limit->to.data + index * limit->amount, from, limit->amount);
    else
        limit->results[index] = (double)limit->kernels->read(from, limit->amount);
    return 0;
}

static int run_memory(struct trial *trial)
{
    return trial_parallel_for(trial, trial->device->queues, SIZE_MAX, move_part);
}

static int check_memory(struct trial *trial)
{
    struct limit_trial *limit = (struct limit_trial *)trial;
    uint64_t words = limit->amount / sizeof(uint64_t);
    uint64_t sum = words * (words - 1) / 2;

    if (!copies(trial))
        return check_results(limit, (double)sum);
    if (trial_compare(trial, DTYPE_U64, limit->to.data, limit->from.data, limit->to.size) < 0)
        return -1;
    trial_poison(&limit->to);
    return 0;
}

static void stop_memory(struct trial *trial)
{
    struct limit_trial *limit = (struct limit_trial *)trial;

    buffer_free(&limit->from);
    buffer_free(&limit->to);
}

static const struct benchmark arithmetic = {sizeof(struct limit_trial),
                                            TARGET_PROCESSOR,
                                            describe_arithmetic,
                                            start_nothing,
                                            run_arithmetic,
                                            check_arithmetic};
static const struct benchmark memory = {sizeof(struct limit_trial),
                                        TARGET_PROCESSOR,
                                        describe_memory,
                                        start_memory,
                                        run_memory,
                                        check_memory,
                                        stop_memory};

#define MEASURING(which) &(const enum limit){which}, .measures = (which)

const struct bench_case limit_cases[] = {
    {"limit/f32", "multiply-adds of f32 in registers", &arithmetic, MEASURING(LIMIT_F32)},
    {"limit/f64", "multiply-adds of f64 in registers", &arithmetic, MEASURING(LIMIT_F64)},
    {"limit/read", "reading memory", &memory, MEASURING(LIMIT_READ)},
    {"limit/copy", "copying memory, counting the bytes of both sides", &memory,
     MEASURING(LIMIT_COPY)},
    {0},
};
