/* The traffic with one worker: sends it the tasks that the schedule gives it, and takes back their
 * results. What to do about a failure is for the caller to say. */
#ifndef REMOTE_WORKER_H
#define REMOTE_WORKER_H

#include "remote/connection.h"
#include "remote/splitter.h"
#include "remote/task.h"

/* What all workers of a run share. */
struct workshop {
    const struct plan *plan;
    struct digest recipe;
    struct schedule *schedule;
    struct store store;
    struct buffer scratch; /* for reading pipes */
    double result_at;      /* when the last one came */
    uint64_t backlog_size; /* of the inputs and results of the tasks not yet delivered */

    /* Since the caller last cleared it. */
    struct traffic {
        uint64_t size;
        bool urgent; /* some was not from the middle of a long transfer through a large pipe */
    } traffic;
};

/* Set the first three, and leave the rest zero. */
struct worker {
    struct workshop *shop;
    size_t index; /* in the schedule */
    struct link *link;

    /* Of the current process. */
    struct exchange {
        uint64_t stream_size; /* sent so far */
        size_t tasks_sent;    /* the first so many that it holds */
        uint64_t offset;      /* in the next one */
        bool ending;          /* it gets no more tasks, but the end marker */
        double progress_at;
        size_t input_capacity; /* of the pipes, once they have been enlarged */
        size_t output_capacity;
        struct splitter splitter;
        struct parcel output; /* all of it, under --fresh */
    } exchange;
};

enum outcome {
    OUTCOME_NONE,
    OUTCOME_ENDED,   /* the process has done all that it was sent, and exited with 0 */
    OUTCOME_FAILED,  /* the error says how */
    OUTCOME_NEEDLESS /* others have done its only task */
};

/* Starts a process. The link is closed. */
MUST_CHECK int worker_start(struct worker *worker, double now);

/* Whether it has bytes to send. */
bool worker_has_input(const struct worker *worker);

/* Moves what data it can. An error is ours and not the worker's. After any outcome but
 * OUTCOME_NONE, call worker_stop. */
MUST_CHECK int worker_serve(struct worker *worker, const struct pollfd *watched, double now,
                            enum outcome *outcome);

/* Gives up the process, and the tasks that others have done. */
void worker_stop(struct worker *worker, double now);

#endif
