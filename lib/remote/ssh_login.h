/* Connects and authenticates an SSH session. Needs libssh2. */
#ifndef REMOTE_SSH_LOGIN_H
#define REMOTE_SSH_LOGIN_H

#include <libssh2.h>

#include "remote/ssh_config.h"

/* Connects, checks the host's key strictly, and logs in by the agent or a key file. It has no
 * timeout. The caller closes *socket_fd unless it is -1. */
MUST_CHECK int ssh_login(LIBSSH2_SESSION *session, const struct ssh_config *config, int *socket_fd);

/* Sets the error to "WHAT: " and libssh2's message, and returns -1. */
int ssh_fail(LIBSSH2_SESSION *session, const char *what);

#endif
