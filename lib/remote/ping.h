/* Finds out which hosts can work. */
#ifndef REMOTE_PING_H
#define REMOTE_PING_H

#include "remote/plan.h"

/* Asks all hosts at once, and appends a line for each to `report`. */
MUST_CHECK int ping_hosts(const struct plan *plan, struct buffer *report, bool *all_usable);

#endif
