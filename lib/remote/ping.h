/* Asks hosts whether they can run workers, and for their environments. */
#ifndef REMOTE_PING_H
#define REMOTE_PING_H

#include "remote/command_key.h"

/* Asks all hosts at once, and appends a line for each to `report`. */
MUST_CHECK int ping_hosts(const struct plan *plan, struct buffer *report, bool *all_usable);

/* Asks `count` hosts in parallel for their environments: see script.h. An unreachable host's answer
 * is "". */
MUST_CHECK int ping_environments(const struct plan *plan, const struct command_key *key,
                                 const struct worker_host *hosts, size_t count,
                                 struct phrase *answers);

#endif
