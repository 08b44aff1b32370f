/* A small `ssh HOST COMMAND` on libssh2.
 *
 * The libssh2 transport runs it in a child process for each worker. So it looks like any other
 * launcher, may block as it likes, and encrypts on a core of its own. */
#ifndef REMOTE_SSH_CLIENT_H
#define REMOTE_SSH_CLIENT_H

#include "base/error.h"

/* Joins our standard descriptors to those of a shell command on [USER@]HOST until it ends, and
 * gives its exit status. `config_path` is NULL for the user's own. */
MUST_CHECK int ssh_client_run(const char *destination, const char *config_path, const char *command,
                              int *exit_status);

#endif
