/* Passes an input whose first bytes are already buffered to another process. */
#ifndef FORMAT_FEEDER_H
#define FORMAT_FEEDER_H

#include <pthread.h>

#include "base/io.h"
#include "stream/input.h"

/* All zero is one that has not been started. */
struct feeder {
    struct input *input;
    int fd;
    pthread_t thread;
    struct io_cancel cancel;
    bool running;
    struct error error; /* if it has a text */
};

/* Each returns a descriptor, for the caller to close, from which the input can be read; or -1.
 * The first copies all of it to a spill. The second starts a thread that passes it through a pipe
 * as it comes, and the input is that thread's until feeder_stop. */
MUST_CHECK int feeder_spill(struct input *input);
MUST_CHECK int feeder_start(struct feeder *feeder, struct input *input);

/* Fails if the input could not be read. With `to_end`, what the other process has left of the input
 * is read first, so that the input's writer does not fail. */
int feeder_stop(struct feeder *feeder, bool to_end);

#endif
