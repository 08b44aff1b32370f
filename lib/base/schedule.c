#include "base/schedule.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/size.h"

const char *const strategy_names[] = {"round-robin", "least-loaded", "first-complete", NULL};

#define NO_WORKER SIZE_MAX
#define MAX_LOOKAHEAD_JOBS 64

/* A job is duplicated if its worker is expected to need STRAGGLER_FACTOR times as long as an idle
 * worker would, plus a margin in seconds. The margins exceed the jitter of a busy machine. */
#define STRAGGLER_FACTOR 1.25
#define MARGIN_DRAINING 0.05
#define MARGIN_STEADY 1.0
#define MARGIN_UNRELIABLE 5.0 /* if the idle worker's group has failed, or no job was timed */

struct worker {
    size_t group;
    struct buffer queue; /* of struct job * */
    double started_at;   /* of its first job */
    double job_seconds;  /* moving average; 0 until it has completed a job */
    size_t grown_depth;
    uint64_t next_number; /* above the number of every job in its queue */
    bool retired;
};

struct schedule {
    struct schedule_options options;
    struct worker *workers;
    unsigned *failure_streaks; /* by group */
    size_t count;

    struct job *first; /* the jobs that are not done, in order */
    struct job **end;
    uint64_t added;
    size_t unassigned; /* how many of them are in no queue */
    size_t round_robin_next;

    double mean_job_seconds;  /* moving average over all workers */
    double first_job_seconds; /* the shortest first job of any worker, start-up included */
    double longest_job_seconds;
};

struct schedule *schedule_new(struct schedule_options options, const size_t *groups, size_t count)
{
    struct schedule *schedule = allocate(1, sizeof *schedule);

    if (!schedule)
        return NULL;
    schedule->options = options;
    schedule->end = &schedule->first;
    schedule->workers = allocate(count, sizeof *schedule->workers);
    schedule->failure_streaks = allocate(count, sizeof *schedule->failure_streaks);
    if (!schedule->workers || !schedule->failure_streaks) {
        schedule_free(schedule);
        return NULL;
    }
    schedule->count = count;
    for (size_t i = 0; i < count; i++)
        schedule->workers[i].group = groups[i];
    return schedule;
}

void schedule_free(struct schedule *schedule)
{
    if (!schedule)
        return;
    for (size_t i = 0; i < schedule->count; i++)
        buffer_free(&schedule->workers[i].queue);
    free(schedule->workers);
    free(schedule->failure_streaks);
    free(schedule);
}

static struct job **jobs_of(const struct worker *worker)
{
    return (struct job **)(void *)worker->queue.data;
}

static size_t load_of(const struct worker *worker)
{
    return worker->queue.size / sizeof(struct job *);
}

static bool has_room(const struct schedule *schedule, const struct worker *worker)
{
    size_t load = load_of(worker);

    return load < size_max(schedule->options.depth, worker->grown_depth) ||
           (worker->job_seconds > 0 && load < MAX_LOOKAHEAD_JOBS &&
            (double)load * worker->job_seconds < schedule->options.lookahead);
}

static double job_seconds_of(const struct schedule *schedule, const struct worker *worker)
{
    return worker->job_seconds > 0 ? worker->job_seconds : schedule->mean_job_seconds;
}

/* 0 for a healthy group, 1 if its last job failed, and 2 more for each time it lost this job. */
static unsigned penalty(const struct schedule *schedule, const struct job *job, size_t group)
{
    unsigned level = schedule->failure_streaks[group] > 0;

    for (size_t i = 0; i < size_min(job->losses, COUNT_OF(job->failed_groups)); i++)
        level += job->failed_groups[i] == group ? 2 : 0;
    return level;
}

/* Seconds until a worker should finish the job at `place`. A worker that is overdue is expected to
 * need as long again as it is overdue. */
static double time_left(const struct schedule *schedule, const struct worker *worker, size_t place,
                        double now)
{
    double elapsed = now - worker->started_at;
    double first = worker->job_seconds > 0 ? fabs(worker->job_seconds - elapsed)
                                           : fdim(elapsed, 2 * schedule->first_job_seconds);

    return first + (double)place * fmax(job_seconds_of(schedule, worker), elapsed);
}

/* Idle workers come first, then the one that would finish one more job soonest. */
static bool is_free_sooner(const struct schedule *schedule, const struct worker *a,
                           const struct worker *b, double now)
{
    size_t load_a = load_of(a);
    size_t load_b = load_of(b);

    if (load_a == 0 && load_b == 0)
        return a->job_seconds < b->job_seconds;
    if (load_a == 0 || load_b == 0 || schedule->mean_job_seconds == 0)
        return load_a < load_b;
    return time_left(schedule, a, load_a, now) < time_left(schedule, b, load_b, now);
}

/* A job that was lost may join a full queue. All later results may be waiting for it, and only a
 * job in a queue can be duplicated as a straggler. */
static struct worker *choose_worker(struct schedule *schedule, const struct job *job, double now)
{
    struct worker *best = NULL;
    unsigned least = 0;

    if (job->round_robin_worker != NO_WORKER && job->losses == 0) {
        struct worker *holder = &schedule->workers[job->round_robin_worker];

        if (!holder->retired)
            return has_room(schedule, holder) ? holder : NULL;
    }
    for (size_t i = 0; i < schedule->count; i++) {
        struct worker *worker = &schedule->workers[i];
        unsigned level = job->losses > 0 ? penalty(schedule, job, worker->group) : 0;

        if (worker->retired || (job->losses == 0 && !has_room(schedule, worker)))
            continue;
        if (!best || level < least ||
            (level == least && is_free_sooner(schedule, worker, best, now))) {
            best = worker;
            least = level;
        }
    }
    return best;
}

static int enqueue(struct schedule *schedule, struct job *job, struct worker *worker, double now)
{
    if (load_of(worker) == 0)
        worker->started_at = now;
    if (buffer_append(&worker->queue, &job, sizeof(struct job *)) < 0)
        return -1;
    worker->next_number = size_max(worker->next_number, job->number + 1);
    schedule->unassigned -= job->holders++ == 0;
    return 0;
}

static int assign_waiting_jobs(struct schedule *schedule, double now)
{
    size_t left = schedule->unassigned;

    for (struct job *job = schedule->first; left > 0; job = job->next) {
        if (job->holders > 0)
            continue;
        left--;

        struct worker *worker = choose_worker(schedule, job, now);
        if (worker && enqueue(schedule, job, worker, now) < 0)
            return -1;
    }
    return 0;
}

/* Failures of duplicates do not count against the retries, so they need their own limit. */
static bool may_copy(const struct schedule *schedule, const struct job *job)
{
    return !job->done && job->crashes <= schedule->options.retries;
}

static int assign_to_all(struct schedule *schedule, double now)
{
    for (size_t i = 0; i < schedule->count; i++) {
        struct worker *worker = &schedule->workers[i];

        if (worker->retired)
            continue;
        for (struct job *job = schedule->first; job && has_room(schedule, worker);
             job = job->next) {
            if (job->number >= worker->next_number && may_copy(schedule, job) &&
                penalty(schedule, job, worker->group) < 2 &&
                enqueue(schedule, job, worker, now) < 0)
                return -1;
        }
    }
    return 0;
}

/* Seconds until the first of its workers should finish a job. Sets *in_group if one of them is in
 * `group`. */
static double job_time_left(const struct schedule *schedule, const struct job *job, size_t group,
                            double now, bool *in_group)
{
    double least = INFINITY;

    *in_group = false;
    for (size_t i = 0; i < schedule->count; i++) {
        const struct worker *worker = &schedule->workers[i];

        for (size_t place = 0; place < load_of(worker); place++) {
            if (jobs_of(worker)[place] != job)
                continue;
            least = fmin(least, time_left(schedule, worker, place, now));
            *in_group |= worker->group == group;
        }
    }
    return least;
}

/* Seconds that `idle` would save by running a job too. */
static double gain_of_copy(const struct schedule *schedule, const struct job *job,
                           const struct worker *idle, double now)
{
    bool in_group;
    double left = job_time_left(schedule, job, idle->group, now, &in_group);
    bool unmeasured = schedule->mean_job_seconds == 0;

    /* Duplicates in one group compete for its cores. */
    if (in_group && (unmeasured || job->holders > 1))
        return 0;
    if (unmeasured || penalty(schedule, job, idle->group) > 0)
        left -= MARGIN_UNRELIABLE;
    return left - STRAGGLER_FACTOR * job_seconds_of(schedule, idle);
}

static struct job *find_straggler(const struct schedule *schedule, const struct worker *idle,
                                  double now, double margin)
{
    double needed = STRAGGLER_FACTOR * job_seconds_of(schedule, idle);
    struct job *worst = NULL;

    for (size_t i = 0; i < schedule->count; i++) {
        const struct worker *holder = &schedule->workers[i];

        for (size_t place = load_of(holder);
             place-- > 0 && time_left(schedule, holder, place, now) - needed > margin;) {
            struct job *job = jobs_of(holder)[place];
            double gain = may_copy(schedule, job) ? gain_of_copy(schedule, job, idle, now) : 0;

            if (gain > margin) {
                worst = job;
                margin = gain;
            }
        }
    }
    return worst;
}

static double longest_time_left(const struct schedule *schedule, double now)
{
    double longest = 0;

    for (size_t i = 0; i < schedule->count; i++) {
        const struct worker *worker = &schedule->workers[i];

        if (load_of(worker) > 0)
            longest = fmax(longest, time_left(schedule, worker, load_of(worker) - 1, now));
    }
    return longest;
}

/* Each search visits all workers, so it is made only if it may find something. */
static int assign_stragglers(struct schedule *schedule, double now, double margin)
{
    double longest = longest_time_left(schedule, now);

    for (size_t i = 0; i < schedule->count; i++) {
        struct worker *worker = &schedule->workers[i];
        bool idle = load_of(worker) == 0 && !worker->retired;
        bool may_gain = longest - STRAGGLER_FACTOR * job_seconds_of(schedule, worker) > margin;
        struct job *job = idle && may_gain ? find_straggler(schedule, worker, now, margin) : NULL;

        if (job && enqueue(schedule, job, worker, now) < 0)
            return -1;
    }
    return 0;
}

int schedule_assign(struct schedule *schedule, double now, bool draining)
{
    enum strategy strategy = schedule->options.strategy;

    if (strategy == STRATEGY_FIRST_COMPLETE && assign_to_all(schedule, now) < 0)
        return -1;
    if (assign_waiting_jobs(schedule, now) < 0)
        return -1;
    if (strategy == STRATEGY_ROUND_ROBIN || schedule->options.exclusive)
        return 0;
    return assign_stragglers(schedule, now, draining ? MARGIN_DRAINING : MARGIN_STEADY);
}

bool schedule_needs_jobs(const struct schedule *schedule)
{
    bool is_round_robin = schedule->options.strategy == STRATEGY_ROUND_ROBIN;

    return schedule->unassigned < (is_round_robin ? schedule->count : 1);
}

static size_t next_round_robin_worker(struct schedule *schedule)
{
    for (size_t tried = 0; tried < schedule->count; tried++) {
        size_t worker = schedule->round_robin_next++ % schedule->count;

        if (!schedule->workers[worker].retired)
            return worker;
    }
    return NO_WORKER;
}

void schedule_add(struct schedule *schedule, struct job *job)
{
    bool is_round_robin = schedule->options.strategy == STRATEGY_ROUND_ROBIN;

    *job = (struct job){
        .number = schedule->added++,
        .round_robin_worker = is_round_robin ? next_round_robin_worker(schedule) : NO_WORKER,
    };
    *schedule->end = job;
    schedule->end = &job->next;
    schedule->unassigned++;
}

struct job *schedule_held(const struct schedule *schedule, size_t worker, size_t place)
{
    const struct worker *holder = &schedule->workers[worker];

    return place < load_of(holder) ? jobs_of(holder)[place] : NULL;
}

size_t schedule_load(const struct schedule *schedule, size_t worker)
{
    return load_of(&schedule->workers[worker]);
}

static struct job *release(struct schedule *schedule, struct worker *worker, size_t place)
{
    struct job **jobs = jobs_of(worker);
    struct job *job = jobs[place];

    worker->queue.size -= sizeof(struct job *);
    memmove(jobs + place, jobs + place + 1, (load_of(worker) - place) * sizeof(struct job *));
    job->holders--;
    schedule->unassigned += job->holders == 0 && !job->done;
    return job;
}

static double moving_average(double average, double sample)
{
    return average > 0 ? (average + sample) / 2 : sample;
}

static void measure(struct schedule *schedule, struct worker *worker, double now)
{
    double taken = fmax(now - worker->started_at, 1e-6);

    if (worker->job_seconds == 0 &&
        (schedule->first_job_seconds == 0 || taken < schedule->first_job_seconds))
        schedule->first_job_seconds = taken;
    schedule->longest_job_seconds = fmax(schedule->longest_job_seconds, taken);
    schedule->mean_job_seconds = moving_average(schedule->mean_job_seconds, taken);
    worker->job_seconds = moving_average(worker->job_seconds, taken);
    worker->started_at = now;
}

bool schedule_finish(struct schedule *schedule, size_t worker, double now)
{
    struct worker *holder = &schedule->workers[worker];
    struct job *job = jobs_of(holder)[0];
    bool is_first = !job->done;

    job->done = true;
    release(schedule, holder, 0);
    measure(schedule, holder, now);
    holder->grown_depth = 0;
    schedule->failure_streaks[holder->group] = 0;
    if (!is_first)
        return false;

    struct job **link = &schedule->first;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    if (!*link)
        schedule->end = link;
    return true;
}

void schedule_skip(struct schedule *schedule, size_t worker, size_t place, double now)
{
    release(schedule, &schedule->workers[worker], place);
    if (place == 0)
        schedule->workers[worker].started_at = now;
}

struct job *schedule_fail(struct schedule *schedule, size_t worker, bool worker_only)
{
    struct worker *holder = &schedule->workers[worker];
    struct job *running = schedule_held(schedule, worker, 0);

    while (load_of(holder) > 0) {
        struct job *job = release(schedule, holder, load_of(holder) - 1);

        job->round_robin_worker = NO_WORKER;
    }
    holder->next_number = 0;
    holder->grown_depth = 0;
    schedule->failure_streaks[holder->group]++;
    if (!running || running->done)
        return NULL;
    running->failed_groups[running->losses++ % COUNT_OF(running->failed_groups)] = holder->group;
    running->crashes += !worker_only;
    if (worker_only || running->holders > 0)
        return NULL;
    return ++running->failures > schedule->options.retries ? running : NULL;
}

unsigned schedule_failure_streak(const struct schedule *schedule, size_t group)
{
    return schedule->failure_streaks[group];
}

void schedule_retire(struct schedule *schedule, size_t worker)
{
    schedule->workers[worker].retired = true;
}

bool schedule_grow_queue(struct schedule *schedule, size_t worker)
{
    struct worker *holder = &schedule->workers[worker];

    if (has_room(schedule, holder))
        return false;
    holder->grown_depth = 2 * load_of(holder);
    return schedule->unassigned > 0;
}

double schedule_longest_job(const struct schedule *schedule)
{
    return schedule->longest_job_seconds;
}
