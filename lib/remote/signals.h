/* Turns signals into events on an eventfd, for poll. */
#ifndef REMOTE_SIGNALS_H
#define REMOTE_SIGNALS_H

#include <stdbool.h>

#include "base/error.h"

/* From now on the exit of a child, or a signal that would end the process, only makes the returned
 * eventfd readable. Threads may write to it too. */
MUST_CHECK int signals_defer(void);

/* Whether a fatal signal has been deferred. */
bool signals_interrupted(void);

/* Whether a child has exited since the last call. */
bool signals_take_child_exit(void);

/* Restores the handlers and raises the deferred signal. The caller closes the eventfd. */
void signals_resume(void);

#endif
