/* Starts, signals and waits for a child process. No shell is involved. */
#ifndef REMOTE_CHILD_H
#define REMOTE_CHILD_H

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

struct child {
    pid_t pid; /* 0 if there is no process */

    /* Our ends of its pipes, which are non-blocking. -1 if closed. */
    int input;
    int output;
    int errors;

    bool has_group; /* it leads a process group, and signals go to the whole group */
    bool exited;
    int status; /* the exit status, or minus the signal that killed it */
};

#define CHILD_NONE ((struct child){.input = -1, .output = -1, .errors = -1})

struct child_options {
    const char *const *variables; /* NAME=VALUE to add to our environment, ended by NULL */
    bool own_group;               /* a new process group, which cannot read the terminal */
};

/* Searches PATH for arguments[0]. The child gets SIGTERM when the calling thread ends. A failure
 * leaves CHILD_NONE. */
MUST_CHECK int child_start(struct child *child, char *const *arguments,
                           struct child_options options);

/* Both update `exited` and `status`; only child_wait blocks. They do not reap the process, so its
 * id stays safe to signal. */
void child_poll(struct child *child);
MUST_CHECK int child_wait(struct child *child);

/* Closes a pipe unless it is -1, and sets it to -1. */
void child_close(int *fd);

/* Sends SIGTERM and closes the pipes. */
void child_terminate(struct child *child);

/* Kills it and the rest of its group, waits for it, and leaves CHILD_NONE. */
void child_reap(struct child *child);

/* "exited with status 3" or "was killed by signal 9 (Killed)" */
struct phrase child_phrase(const struct child *child);

/* Finds an executable file as the shell would. */
bool child_find_program(const char *name, char *path, size_t size);

#endif
