/* A child process with a pipe on each standard descriptor. */
#ifndef BASE_CHILD_H
#define BASE_CHILD_H

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

/* Our ends of the pipes never block, and are -1 once closed. */
struct child {
    pid_t pid; /* 0 if there is none */
    int input;
    int output;
    int errors;
    bool has_group; /* it leads a process group, which shares its signals */

    bool exited;
    int status; /* of its exit, or minus the signal that ended it */
};

#define CHILD_NONE ((struct child){.input = -1, .output = -1, .errors = -1})

/* Searches PATH for arguments[0]. `variables` are NAME=VALUE, end with NULL, and join ours. A child
 * with a group of its own cannot read the terminal. It gets SIGTERM if the calling thread ends. */
MUST_CHECK int child_start(struct child *child, char *const *arguments, char *const *variables,
                           bool own_group);

/* Updates `exited`. The process is not reaped, so its number stays safe to signal. */
void child_check(struct child *child);

void child_close(int *fd);

/* Closes the pipes and asks it to end. */
void child_dismiss(struct child *child);

/* Kills it and what is left of its group, waits for it, and leaves CHILD_NONE. */
void child_reap(struct child *child);

/* "exited with status 3" or "was killed by signal 9 (Killed)" */
struct phrase child_phrase(const struct child *child);

/* Finds an executable file as the shell would. */
bool child_find_program(const char *name, char *path, size_t size);

#endif
