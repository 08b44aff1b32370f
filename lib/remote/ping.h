/* Asks hosts whether they can run workers, and for their environments. */
#ifndef REMOTE_PING_H
#define REMOTE_PING_H

#include "remote/plan.h"

struct ping_result {
    struct phrase answer; /* the script's `host` line: see script.h */
    struct error failure; /* why the answer is "" */
};

/* Asks `count` hosts at once: with `checks` for their environments, or else for their tools. */
MUST_CHECK int ping_ask(const struct plan *plan, const struct host_checks *checks,
                        const struct worker_host *hosts, size_t count, struct ping_result *results);

/* Asks all hosts, and appends a line for each to `report`. */
MUST_CHECK int ping_hosts(const struct plan *plan, struct buffer *report, bool *all_usable);

#endif
