/* Writes results on a separate thread, so that a slow reader does not block the event loop. */
#ifndef CMD_TRUN_RESULT_WRITER_H
#define CMD_TRUN_RESULT_WRITER_H

#include "remote/stored_shard.h"
#include "stream/sink.h"

struct result_writer;

/* Borrows the sink. Wakes the event loop whenever result_writer_collect has work. */
MUST_CHECK struct result_writer *result_writer_new(struct sink *sink);

/* Queues a shard and takes ownership of it. `stored` is left empty. */
MUST_CHECK int result_writer_put(struct result_writer *writer, struct stored_shard *stored);

/* Frees the shards that have been written. Fails if a write has failed. */
MUST_CHECK int result_writer_collect(struct result_writer *writer);

/* Whether the queue is so long that no more work should start. */
bool result_writer_is_full(const struct result_writer *writer);

/* Waits until everything is written or, with `cancel`, only the current shard. Then frees the
 * writer. */
MUST_CHECK int result_writer_close(struct result_writer *writer, bool cancel);

#endif
