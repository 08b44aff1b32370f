/* Polls all connections, and makes sure that no child outlives this process. A process can have one
 * loop at a time. */
#ifndef REMOTE_EVENT_LOOP_H
#define REMOTE_EVENT_LOOP_H

#include "remote/connection.h"

struct event_loop {
    struct connection *connections;
    size_t count;
    int wake_fd; /* an eventfd: writing to it ends a wait */

    /* A clock in seconds that leaves out the time for which this process was stopped, so that
     * Ctrl-Z does not make hosts time out. */
    double now;

    double real_time;
    struct pollfd *poll_fds;
};

/* The connections are all zero. Until event_loop_stop, a fatal signal only makes event_loop_wait
 * fail. */
MUST_CHECK int event_loop_start(struct event_loop *loop, size_t count);

/* A connection's entries, for connection_set_poll_fds and connection_serve. */
struct pollfd *event_loop_poll_fds(const struct event_loop *loop, size_t index);

/* Waits up to 20 ms for an event on a connection, or for input on `fd` unless that is -1. Then
 * checks which children have exited. */
MUST_CHECK int event_loop_wait(struct event_loop *loop, int fd, bool *readable);

/* Ends every child and waits for it. A fatal signal that was deferred then takes effect. */
void event_loop_stop(struct event_loop *loop);

/* Call it when no thread can write to wake_fd any more. */
void event_loop_free(struct event_loop *loop);

#endif
