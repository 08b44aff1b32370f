/* Starts a shell on a host, by any transport.
 *
 * A launcher's command is always the single word `sh`. So it does not matter whether the launcher
 * passes arguments unchanged, as srun does, or joins them for a login shell, as ssh does. */
#ifndef REMOTE_LAUNCHER_H
#define REMOTE_LAUNCHER_H

#include "remote/child.h"
#include "remote/plan.h"

#define LAUNCHER_HOST "{host}"

/* The option that makes trun an SSH client, and so the launcher of the libssh2 transport. */
#define LAUNCHER_CLIENT_OPTION "connect"

/* Sets plan->via_words, and checks that no host name could be taken for an option among them. */
MUST_CHECK int launcher_parse(struct plan *plan);

MUST_CHECK int launcher_start(const struct plan *plan, const struct worker_host *host,
                              struct child *child);

/* What to call the launcher in messages. */
const char *launcher_name(const struct plan *plan, const struct worker_host *host);

bool launcher_is_ssh(const struct plan *plan, const struct worker_host *host);

#endif
