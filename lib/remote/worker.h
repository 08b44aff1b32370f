/* The data transfer with one worker: sends it the tasks that the schedule assigns, and receives
 * their results. The caller handles failures. */
#ifndef REMOTE_WORKER_H
#define REMOTE_WORKER_H

#include "remote/agreement.h"
#include "remote/decoders.h"
#include "remote/event_loop.h"
#include "remote/splitter.h"
#include "remote/task.h"

/* What all workers of a run share. */
struct run_context {
    const struct plan *plan;
    struct digest key; /* of the command and all that it reads besides a shard */
    struct event_loop loop;
    struct schedule *schedule;
    struct shard_store store;
    struct buffer scratch;      /* for reading pipes */
    struct agreement agreement; /* of the results, under --shards */
    struct decoders decoders;
    uint64_t done_size;    /* of the inputs and results of the tasks that workers have done */
    uint64_t largest_size; /* of one of those */
    double result_at;      /* when the last result arrived */
    uint64_t backlog_size; /* of the inputs and results of the tasks not yet delivered */

    /* Bytes moved since the caller last cleared this. */
    struct traffic {
        uint64_t size;
        bool urgent; /* not all were in the middle of a long transfer through a large pipe */
    } traffic;
};

/* Set the first five, and leave the rest zero. */
struct worker {
    struct run_context *context;
    size_t index; /* in the schedule */
    struct connection *connection;
    size_t host_index;
    struct host_decoders *host_decoders; /* shared by the workers of that host */

    /* These two belong to the pool. */
    uint64_t failed_connections; /* consecutive ones */
    bool retired;

    /* The state of the current process. */
    struct transfer {
        uint64_t stream_size; /* sent so far */
        size_t tasks_sent;    /* how many tasks at the front of its queue have been sent */
        uint64_t offset;      /* bytes sent of the next task */
        bool ending;          /* it gets the end marker next, and no more tasks */
        double progress_at;
        size_t input_capacity; /* of the pipes, once they have been enlarged */
        size_t output_capacity;
        struct splitter splitter;
        struct stored_shard output; /* of the current task, under --fresh or --shards */
    } transfer;
};

enum outcome {
    OUTCOME_NONE,
    OUTCOME_ENDED,    /* the process has done all that it was sent, and exited with 0 */
    OUTCOME_FAILED,   /* the error says how */
    OUTCOME_REDUNDANT /* another worker has done its only task */
};

/* Starts a process. The connection must be closed. */
MUST_CHECK int worker_start(struct worker *worker);

/* The number of tasks in its queue. */
static inline size_t worker_load(const struct worker *worker)
{
    return schedule_load(worker->context->schedule, worker->index);
}

/* Whether it has bytes to send. */
bool worker_has_input(const struct worker *worker);

/* Moves as much data as it can without blocking. An error is a local one, not a failure of the
 * worker. After any outcome but OUTCOME_NONE, call worker_stop. */
MUST_CHECK int worker_serve(struct worker *worker, enum outcome *outcome);

/* Stops the process, and drops the tasks that other workers have done. */
void worker_stop(struct worker *worker);

#endif
