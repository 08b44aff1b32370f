/* Finds out which hosts can work. */
#ifndef REMOTE_PING_H
#define REMOTE_PING_H

#include "remote/command_key.h"

/* Asks all hosts at once, and appends a line for each to `report`. */
MUST_CHECK int ping_hosts(const struct plan *plan, struct buffer *report, bool *all_usable);

/* Asks `count` hosts at once for their setups: see script.h. The answer of one that cannot be
 * reached is "". */
MUST_CHECK int ping_for_setups(const struct plan *plan, const struct recipe *recipe,
                               const struct machine *hosts, size_t count, struct phrase *answers);

#endif
