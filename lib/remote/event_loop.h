/* Waits on many links at once, and sees to it that none outlives us. One at a time in a process. */
#ifndef REMOTE_EVENT_LOOP_H
#define REMOTE_EVENT_LOOP_H

#include "remote/connection.h"

struct fleet {
    struct link *links;
    size_t count;
    int bell; /* an eventfd: a write to it ends a wait */

    /* Seconds, but for those in which we did not run: hosts are not to blame for a Ctrl-Z. */
    double now;

    double real_time;
    struct pollfd *watched;
};

/* The links are all zero. From here until fleet_stop, fatal signals only make fleet_wait fail. */
MUST_CHECK int fleet_start(struct fleet *fleet, size_t count);

/* For link_watch before a wait, and link_serve after it. */
struct pollfd *fleet_watched(const struct fleet *fleet, size_t index);

/* Waits until something happens, or for a moment; and also for input on `fd`, unless that is -1.
 * Then finds which children have exited. */
MUST_CHECK int fleet_wait(struct fleet *fleet, int fd, bool *readable);

/* Ends every child and waits for it. If a fatal signal has come, it then takes effect. */
void fleet_stop(struct fleet *fleet);

/* Once nobody can ring the bell any more. */
void fleet_free(struct fleet *fleet);

#endif
