/* The flag by which a pipe says that its writer has not finished: see "Pipes" in tsr(5).
 *
 * It is the pipe's sticky bit. That changes no byte of the data, outlasts a writer that is killed,
 * and does not depend on which end starts first. */
#ifndef STREAM_PIPE_FLAG_H
#define STREAM_PIPE_FLAG_H

#include <stdbool.h>

/* Call this first, at either end. It enlarges the pipe, and clears a flag that an earlier use has
 * left on a FIFO. If it returns false, the flag cannot be trusted. */
bool pipe_flag_prepare(int fd);

bool pipe_flag_is_set(int fd);

/* Returns whether it changed the flag. Only the pipe's owner, or root, can. */
bool pipe_flag_change(int fd, bool set);

#endif
