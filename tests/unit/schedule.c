/* The strategies, run against simulated workers on a simulated clock. */

#include "base/schedule.h"
#include "base/hash.h"
#include "base/size.h"
#include "tests/lib/check.h"

enum {
    MAX_WORKERS = 64,
    MAX_JOBS = 1024,
    TICKS_A_SECOND = 50,
    MAX_TICKS = 1000 * TICKS_A_SECOND
};

struct trial {
    struct schedule_options options;
    size_t workers;
    size_t jobs;
    unsigned cost[MAX_WORKERS]; /* ticks a job; 0 is a second */
    unsigned crash_percent[MAX_WORKERS];
    uint64_t seed;

    struct job job[MAX_JOBS];
    unsigned spent[MAX_WORKERS]; /* on its first job */
    size_t completed[MAX_WORKERS];
    size_t kept;
    size_t wasted;
    const struct job *lost;
};

static void step(struct trial *trial, struct schedule *schedule, size_t worker, double now)
{
    const struct job *job = schedule_held(schedule, worker, 0);

    if (!job ||
        ++trial->spent[worker] < (trial->cost[worker] ? trial->cost[worker] : TICKS_A_SECOND))
        return;
    trial->spent[worker] = 0;
    trial->seed = hash_number(trial->seed, 1);
    if (trial->seed % 100 < trial->crash_percent[worker]) {
        const struct job *lost = schedule_fail(schedule, worker, false);

        CHECK(schedule_load(schedule, worker) == 0 && (!lost || lost == job));
        trial->lost = lost ? lost : trial->lost;
        return;
    }

    bool was_done = job->done;
    bool kept = schedule_finish(schedule, worker, now);
    CHECK(kept == !was_done && job->done);
    trial->completed[worker]++;
    trial->kept += kept;
    trial->wasted += !kept;
}

/* Returns the seconds until all jobs are done or one is lost. Each worker is a group. */
static double run(struct trial *trial)
{
    size_t groups[MAX_WORKERS];
    size_t added = 0;
    double now = 0;

    for (size_t i = 0; i < trial->workers; i++)
        groups[i] = i;

    struct schedule *schedule = schedule_new(trial->options, groups, trial->workers);
    CHECK(schedule);
    for (unsigned tick = 1; trial->kept < trial->jobs && !trial->lost; tick++) {
        CHECK(tick < MAX_TICKS);
        for (;; schedule_add(schedule, &trial->job[added++])) {
            CHECK(schedule_assign(schedule, now, added == trial->jobs) == 0);
            if (added == trial->jobs || !schedule_needs_jobs(schedule))
                break;
        }
        now = (double)tick / TICKS_A_SECOND;
        for (size_t i = 0; i < trial->workers; i++)
            step(trial, schedule, i, now);
    }
    schedule_free(schedule);
    return now;
}

static struct trial *new_trial(enum strategy strategy, size_t workers, size_t jobs)
{
    static struct trial trial;

    trial = (struct trial){{.strategy = strategy, .retries = 3, .depth = 2}, workers, jobs};
    return &trial;
}

/* No schedule can do better than whole jobs allow. */
static void test_one_slow_worker(void)
{
    for (size_t jobs = 16; jobs <= 100; jobs++) {
        for (size_t slow = 0; slow < 4; slow++) {
            struct trial *trial = new_trial(STRATEGY_LEAST_LOADED, 4, jobs);
            unsigned best = 0;

            while (3 * best + best / 5 < jobs)
                best++;
            trial->cost[slow] = 5 * TICKS_A_SECOND;
            CHECK(run(trial) <= 1.25 * best);
        }
    }
}

static void test_exclusive_jobs_are_never_doubled(void)
{
    for (int exclusive = 0; exclusive < 2; exclusive++) {
        struct trial *trial = new_trial(STRATEGY_LEAST_LOADED, 2, 4);

        trial->options.exclusive = exclusive;
        trial->cost[0] = 100 * TICKS_A_SECOND;
        CHECK((run(trial) >= 100) == exclusive && trial->kept == 4);
    }
}

static void test_equal_workers_double_nothing(void)
{
    for (size_t jobs = 1; jobs <= MAX_JOBS; jobs += 1 + jobs / 2) {
        struct trial *trial = new_trial(STRATEGY_LEAST_LOADED, MAX_WORKERS, jobs);

        CHECK(run(trial) == (double)size_div_up(jobs, MAX_WORKERS) && trial->wasted == 0);
    }
}

static void test_round_robin_is_fair(void)
{
    struct trial *trial = new_trial(STRATEGY_ROUND_ROBIN, 3, 30);

    trial->cost[1] = 5 * TICKS_A_SECOND;
    CHECK(run(trial) == 50 && trial->wasted == 0);
    CHECK(trial->completed[0] == 10 && trial->completed[1] == 10 && trial->completed[2] == 10);
}

static void test_first_complete_goes_at_the_best_pace(void)
{
    struct trial *trial = new_trial(STRATEGY_FIRST_COMPLETE, 3, 30);

    trial->cost[0] = 3 * TICKS_A_SECOND;
    trial->cost[1] = MAX_TICKS;
    CHECK(run(trial) == 30 && trial->completed[2] == 30 && trial->completed[0] == 10);
}

static void test_a_hung_worker_holds_nothing_up(void)
{
    for (size_t jobs = 1; jobs <= 20; jobs++) {
        struct trial *trial = new_trial(STRATEGY_LEAST_LOADED, 3, jobs);

        trial->cost[0] = trial->cost[1] = MAX_TICKS;
        CHECK(run(trial) <= (double)jobs + 12);
    }
}

static void test_failures(enum strategy strategy)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct trial *trial = new_trial(strategy, 5, 60);

        trial->seed = seed;
        for (size_t i = 0; i < 4; i++) {
            trial->crash_percent[i] = i < 2 ? 100 : 30;
            trial->cost[i] = 1 + (unsigned)(hash_number(seed, i) % 80);
        }
        trial->options.retries = 4;
        run(trial);
        CHECK(!trial->lost && trial->kept == trial->jobs);
    }

    struct trial *trial = new_trial(strategy, 2, 1);
    trial->crash_percent[0] = trial->crash_percent[1] = 100;
    run(trial);
    CHECK(trial->lost == &trial->job[0] && trial->lost->failures == 4);
}

static void test_retirement(enum strategy strategy)
{
    static const size_t groups[] = {0, 1};
    struct schedule *schedule = schedule_new((struct schedule_options){strategy, 0, 2}, groups, 2);
    struct job jobs[2];

    CHECK(schedule);
    schedule_add(schedule, &jobs[0]);
    CHECK(schedule_assign(schedule, 0, false) == 0 && schedule_held(schedule, 0, 0) == &jobs[0]);
    schedule_retire(schedule, 0);
    CHECK(!schedule_fail(schedule, 0, true) && schedule_failure_streak(schedule, 0) == 1);
    schedule_add(schedule, &jobs[1]);
    CHECK(schedule_assign(schedule, 100, true) == 0);
    CHECK(schedule_load(schedule, 0) == 0 && schedule_load(schedule, 1) == 2);
    schedule_free(schedule);
}

int main(void)
{
    test_one_slow_worker();
    test_exclusive_jobs_are_never_doubled();
    test_equal_workers_double_nothing();
    test_round_robin_is_fair();
    test_first_complete_goes_at_the_best_pace();
    test_a_hung_worker_holds_nothing_up();
    for (enum strategy strategy = 0; strategy_names[strategy]; strategy++) {
        test_failures(strategy);
        test_retirement(strategy);
    }
    return 0;
}
