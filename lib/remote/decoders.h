/* Shards may hold compressed images and video: see io/deferred.h. This keeps track of the decoders
 * that they need and that hosts have, and decodes a shard here for a host that lacks one.
 *
 * A set of decoders has a bit for each place in `names`. */
#ifndef REMOTE_DECODERS_H
#define REMOTE_DECODERS_H

#include <pthread.h>
#include <stdatomic.h>

#include "remote/task.h"

enum {
    DECODERS_MAX = 64
};

/* All zero is the state before any shard. */
struct decoders {
    struct phrase names[DECODERS_MAX]; /* of those that tasks have needed so far */
    uint64_t needed;

    /* One task at a time is decoded, on a thread, so that the event loop is not blocked. */
    struct task *task;
    pthread_t thread;
    atomic_bool has_finished;
    bool has_failed;
    struct error error;
};

/* What is known of one host. All zero is nothing. */
struct host_decoders {
    uint64_t asked;
    uint64_t lacked; /* there, but not here */
};

/* Sets task->decoders. */
MUST_CHECK int decoders_find(struct decoders *decoders, struct task *task);

/* Takes a host's answer, and warns once of each decoder that it lacks. */
void decoders_learn(const struct decoders *decoders, struct host_decoders *known,
                    struct host_decoders answer, const char *host);

/* Starts to fill task->decoded. No other task may be under way. Wakes the event loop when
 * decoders_collect has work. */
MUST_CHECK int decoders_start(struct decoders *decoders, struct task *task);

/* Completes the task that is under way, if it has finished. */
MUST_CHECK int decoders_collect(struct decoders *decoders);

/* Waits for that task, whose outcome no longer matters. */
void decoders_stop(struct decoders *decoders);

#endif
