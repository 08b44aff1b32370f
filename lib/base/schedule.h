/* Decides which worker does which job. It does no I/O and reads no clock: the caller reports events
 * with their times, and runs the jobs that are assigned. Not thread-safe.
 *
 * Each worker has a queue of jobs, which it does in order. Workers that fail together, such as the
 * slots of one host or the queues of one device, form a group. */
#ifndef BASE_SCHEDULE_H
#define BASE_SCHEDULE_H

#include <stdint.h>

#include "base/buffer.h"

enum strategy {
    STRATEGY_ROUND_ROBIN,    /* each worker in turn, however slow */
    STRATEGY_LEAST_LOADED,   /* whichever will be free first; stragglers run again on idle ones */
    STRATEGY_FIRST_COMPLETE, /* each job on every worker */
};

/* Indexed by value; then NULL. */
extern const char *const strategy_names[];

/* The first member of the caller's job, initially all zero. It may be freed once it is done and
 * `holders`, the number of queues that it is in, is 0. */
struct job {
    bool done;
    unsigned holders;
    uint64_t failures; /* that counted against its retries */

    /* The rest is private to schedule.c. */
    struct job *next;
    uint64_t number;
    uint64_t crashes;          /* `failures`, plus those of duplicate runs */
    uint64_t losses;           /* `crashes`, plus worker failures that it did not cause */
    size_t failed_groups[8];   /* the groups of the latest losses */
    size_t round_robin_worker; /* or SIZE_MAX */
};

struct schedule_options {
    enum strategy strategy;
    uint64_t retries;
    size_t depth;     /* the length of a queue: 2 overlaps transfer and computing */
    double lookahead; /* a queue may be longer, up to this many seconds of work */
    bool exclusive;   /* no job runs twice, not even a straggler; not for first-complete */
};

struct schedule;

/* Worker i belongs to groups[i], which is below `count`. */
MUST_CHECK struct schedule *schedule_new(struct schedule_options options, const size_t *groups,
                                         size_t count);
void schedule_free(struct schedule *schedule);

/* Whether workers may go idle unless another job is added. */
bool schedule_needs_jobs(const struct schedule *schedule);
void schedule_add(struct schedule *schedule, struct job *job);

/* Appends as many jobs as it can to the workers' queues. Call it after each change, and also
 * periodically, because jobs become stragglers with time. `draining` means that no job will be
 * added until some are done, so idle workers duplicate stragglers sooner. */
MUST_CHECK int schedule_assign(struct schedule *schedule, double now, bool draining);

/* The job at a place in a worker's queue, from 0; or NULL. */
struct job *schedule_held(const struct schedule *schedule, size_t worker, size_t place);
size_t schedule_load(const struct schedule *schedule, size_t worker);

/* A worker has completed its first job. Returns false if another worker finished it earlier. */
bool schedule_finish(struct schedule *schedule, size_t worker, double now);

/* Takes a job that is done out of a worker's queue. */
void schedule_skip(struct schedule *schedule, size_t worker, size_t place, double now);

/* A worker has failed, and its queue is emptied. Unless `worker_only`, the failure counts against
 * its first job. Returns that job if it is now out of retries, else NULL. */
struct job *schedule_fail(struct schedule *schedule, size_t worker, bool worker_only);

/* How often a group has failed since it last completed a job. */
unsigned schedule_failure_streak(const struct schedule *schedule, size_t group);

/* Gives a worker no more jobs. It keeps those in its queue. */
void schedule_retire(struct schedule *schedule, size_t worker);

/* Doubles the limit of a full queue, until the worker completes a job. Returns whether the queue
 * was full and a job is waiting. */
bool schedule_grow_queue(struct schedule *schedule, size_t worker);

/* The longest that a job has taken, in seconds. */
double schedule_longest_job(const struct schedule *schedule);

#endif
