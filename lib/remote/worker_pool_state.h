/* Private to worker_pool.c and worker_pool_failure.c. */
#ifndef REMOTE_WORKER_POOL_STATE_H
#define REMOTE_WORKER_POOL_STATE_H

#include "remote/worker_pool.h"

/* The connection history of a host. */
struct host_state {
    bool reached;           /* a worker has been ready there, so the host has the sent files */
    uint64_t outages;       /* consecutive times that none of its workers could connect */
    double next_connect_at; /* backoff: no connection is tried before this time */
    size_t active;          /* workers that are not retired */
};

struct pool_member {
    struct worker worker;
    size_t host_index;
    uint64_t failed_connections; /* consecutive ones */
    bool retired;
};

struct worker_pool {
    struct run_context *context;
    struct event_loop *loop;
    struct host_state *hosts; /* by host */
    struct pool_member *members;
    size_t count;
    size_t active;
    double unblocked_at;

    /* These count processes that had returned all their results and had been sent the end
     * marker. */
    size_t clean_exits;
    size_t failed_exits;
    struct error exit_error;
};

static inline size_t worker_pool_count_connections(const struct worker_pool *pool,
                                                   size_t host_index, enum connection_state state)
{
    size_t count = 0;

    for (size_t i = 0; i < pool->count; i++)
        count +=
            pool->members[i].host_index == host_index && pool->loop->connections[i].state == state;
    return count;
}

/* For a process that has failed, and for one that could not be started; the last error says how.
 * Both stop the worker and return its tasks to the schedule. Then they print a warning, or fail if
 * the run cannot continue. */
MUST_CHECK int worker_pool_handle_failure(struct worker_pool *pool, struct pool_member *member);
MUST_CHECK int worker_pool_handle_start_failure(struct worker_pool *pool,
                                                struct pool_member *member);

#endif
