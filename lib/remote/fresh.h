/* Turns the output of a --fresh command, which need not know about shards, into a shard. */
#ifndef REMOTE_FRESH_H
#define REMOTE_FRESH_H

#include "remote/task.h"

/* `output` is all that the command wrote for this task, in any format. Output without shard marks
 * must match the input record for record and row for row. It gets the input's marks, with `key`
 * mixed into the fingerprint. */
MUST_CHECK int fresh_make_result(const struct task *task, const struct stored_shard *output,
                                 uint64_t key, struct shard_store *store,
                                 struct stored_shard *result);

#endif
