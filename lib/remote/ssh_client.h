/* A minimal `ssh HOST COMMAND` on libssh2.
 *
 * The libssh2 transport runs it in a child process for each worker. So it works like any other
 * launcher, may block, and encrypts on its own core. */
#ifndef REMOTE_SSH_CLIENT_H
#define REMOTE_SSH_CLIENT_H

#include "base/error.h"

/* Runs a shell command on [USER@]HOST, connected to our standard descriptors, and gives its exit
 * status. `config_path` is NULL for the user's own configuration. */
MUST_CHECK int ssh_client_run(const char *destination, const char *config_path, const char *command,
                              int *exit_status);

#endif
