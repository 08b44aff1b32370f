/* Turns all that a command wrote for one task into a shard: under --fresh, where it need not know
 * about shards, and under --shards. */
#ifndef REMOTE_FRESH_H
#define REMOTE_FRESH_H

#include "remote/task.h"

/* The fingerprint of the empty shard that stands for no output at all. */
#define FRESH_NO_OUTPUT UINT64_C(0)

/* With `any_format`, output without shard marks gets the task's, with `key` mixed into the
 * fingerprint. It must match the task's input record for record and row for row. A task that has no
 * input may have no output. */
MUST_CHECK int fresh_make_result(const struct task *task, const struct stored_shard *output,
                                 uint64_t key, bool any_format, struct shard_store *store,
                                 struct stored_shard *result);

#endif
