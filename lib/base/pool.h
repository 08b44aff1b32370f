/* A pool of threads for parallel loops. Threads start when first needed: a small job has none. */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include <pthread.h>
#include <stddef.h>

#include "base/error.h"

enum {
    POOL_MAX_THREADS = 1024
};

struct pool;

/* `threads` counts the caller. */
MUST_CHECK struct pool *pool_new(unsigned threads);
void pool_free(struct pool *pool);
unsigned pool_threads(const struct pool *pool);

/* `worker` is below pool_threads(), and no two running tasks of one loop share it: index scratch
 * memory by it. */
typedef int pool_task(void *context, size_t index, unsigned worker);

/* Runs task for each index below `count`, and returns when all have ended. After a failure no more
 * tasks start, and the first error becomes the caller's. If the pool is NULL or busy (a loop inside
 * a loop), or threads cannot be had, the caller does the work itself. */
MUST_CHECK int pool_run(struct pool *pool, size_t count, pool_task *task, void *context);

/* Starts a thread outside any pool, with a stack small enough for hundreds under `ulimit -v`. */
MUST_CHECK int thread_start(pthread_t *thread, void *(*main)(void *), void *argument);

#endif
