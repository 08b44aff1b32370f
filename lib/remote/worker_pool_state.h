/* What crew.c and crew_failure.c share. */
#ifndef REMOTE_WORKER_POOL_STATE_H
#define REMOTE_WORKER_POOL_STATE_H

#include "remote/worker_pool.h"

/* How a host has fared. */
struct site {
    bool reached;      /* a worker has been ready there, so it holds the cargo */
    uint64_t outages;  /* times in a row that none of its workers could connect */
    double not_before; /* of the next connection */
    size_t active;     /* workers that are not retired */
};

struct member {
    struct worker worker;
    size_t site;
    uint64_t refusals; /* times in a row that it could not connect */
    bool retired;
};

struct crew {
    struct workshop *shop;
    struct fleet *fleet;
    struct site *sites; /* by host */
    struct member *members;
    size_t count;
    size_t active;
    double coaxed_at;

    /* Of processes that had been sent the end of their input and had answered all before it. */
    size_t good_endings;
    size_t bad_endings;
    struct error bad_ending;
};

static inline size_t crew_count_links(const struct crew *crew, size_t site, enum link_state state)
{
    size_t count = 0;

    for (size_t i = 0; i < crew->count; i++)
        count += crew->members[i].site == site && crew->fleet->links[i].state == state;
    return count;
}

/* For a process that has failed, and for one that could not be started; the error says how. Both
 * stop the worker and give its tasks back. Then they warn, or fail if the run cannot go on. */
MUST_CHECK int crew_handle_failure(struct crew *crew, struct member *member);
MUST_CHECK int crew_handle_false_start(struct crew *crew, struct member *member);

#endif
