/* All the workers of a run: when to start each, and what its failure means for its task and host.
 */
#ifndef REMOTE_WORKER_POOL_H
#define REMOTE_WORKER_POOL_H

#include "remote/event_loop.h"
#include "remote/worker.h"

struct crew;

/* `fleet` has a link for each slot of the plan. Sets shop->schedule, which the crew owns. */
MUST_CHECK struct crew *crew_new(struct workshop *shop, struct fleet *fleet);

/* Hands out tasks. `draining` says that none will be added until some are done. */
MUST_CHECK int crew_assign(struct crew *crew, bool draining);

/* Before a wait: starts the workers that have tasks, and says what to wait for. */
MUST_CHECK int crew_prepare(struct crew *crew);

/* After it. Fails if a task is out of retries, or no host is left. */
MUST_CHECK int crew_serve(struct crew *crew);

/* When all tasks are done: ends the input of the workers and gives them a moment to exit. Fails if
 * the command then failed wherever it ran. */
MUST_CHECK int crew_disband(struct crew *crew);

/* Dismisses all workers. Tasks that are not done must still exist. */
void crew_free(struct crew *crew);

#endif
