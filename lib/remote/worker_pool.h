/* All the workers of a run: when to start each one, and how to handle its failure. */
#ifndef REMOTE_WORKER_POOL_H
#define REMOTE_WORKER_POOL_H

#include "remote/worker.h"

struct worker_pool;

/* context->loop has a connection for each slot of the plan. Sets context->schedule, which the pool
 * owns. */
MUST_CHECK struct worker_pool *worker_pool_new(struct run_context *context);

/* Assigns tasks to workers. `draining` means that no task will be added until some are done. */
MUST_CHECK int worker_pool_assign(struct worker_pool *pool, bool draining);

/* Starts the workers that have tasks. */
MUST_CHECK int worker_pool_start(struct worker_pool *pool);

/* Waits as event_loop_wait does, then moves the workers' data. Fails if a task is out of retries,
 * or no host is left. */
MUST_CHECK int worker_pool_serve(struct worker_pool *pool, int input, bool *readable);

/* Call it when all tasks are done. Ends the workers' input and gives them 5 seconds to exit. Fails
 * if the command then exits with an error on every worker. */
MUST_CHECK int worker_pool_finish(struct worker_pool *pool);

/* Stops all workers. Tasks that are not done must still exist. */
void worker_pool_free(struct worker_pool *pool);

#endif
