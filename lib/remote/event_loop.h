/* Polls all connections, and makes sure that no child outlives this process. A process can have one
 * loop at a time. */
#ifndef REMOTE_EVENT_LOOP_H
#define REMOTE_EVENT_LOOP_H

#include "remote/connection.h"

struct event_loop {
    struct connection *connections;
    size_t count;

    /* A clock in seconds that leaves out the time for which this process was stopped, so that
     * Ctrl-Z does not make hosts time out. */
    double now;

    double real_time;
    struct pollfd *poll_fds;
};

/* The connections are all zero. Until event_loop_stop, a fatal signal only makes event_loop_wait
 * fail. */
MUST_CHECK int event_loop_start(struct event_loop *loop, size_t count);

/* Fails if such a signal has come. */
MUST_CHECK int event_loop_check_interrupt(void);

/* Waits up to 20 ms for an event on a connection, or for input on `fd` unless that is -1. Then
 * notes in each connection which pipes are ready and whether its child has exited. */
MUST_CHECK int event_loop_wait(struct event_loop *loop, int fd, bool *readable);

/* Ends every child and waits for it. A fatal signal that was deferred then takes effect. */
void event_loop_stop(struct event_loop *loop);

/* Ends the current or the next wait. Any thread may call it. */
void event_loop_wake(void);

#endif
