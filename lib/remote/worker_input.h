/* The half of a worker that sends it its tasks. Only worker.c uses this. */
#ifndef REMOTE_WORKER_INPUT_H
#define REMOTE_WORKER_INPUT_H

#include "remote/worker.h"

/* A pipe is enlarged only for more data than this, because the kernel limits each user's total. */
#define WORKER_SMALL_PIPE_SIZE (64 * KIB)

/* The task at a place in its queue, or NULL. */
struct task *worker_task(const struct worker *worker, size_t place);

/* Takes a task that is done out of its queue. */
void worker_drop(struct worker *worker, size_t place);

/* Notes `size` bytes of a transfer that has `left` to go, through a pipe of that capacity. */
void worker_count_traffic(struct run_context *context, uint64_t size, uint64_t left,
                          size_t capacity);

/* Whether the next task to send must first be decoded, and decoding is under way. */
bool worker_awaits_decoding(const struct worker *worker);

/* Sends as much as the pipe takes. The connection must be ready. */
MUST_CHECK int worker_send(struct worker *worker);

#endif
