/* One shard of the input, its result, and the checks that the result must pass. */
#ifndef REMOTE_TASK_H
#define REMOTE_TASK_H

#include "base/schedule.h"
#include "remote/digest.h"
#include "remote/stored_shard.h"

struct task {
    struct job job;
    struct task *next; /* in the order of the input */
    struct shard marks;
    struct digest key;         /* of the command and the input, under --resume */
    struct stored_shard input; /* until no worker needs it */
    uint64_t input_size;
    struct stored_shard result; /* from when the job is done until it is delivered */
    bool delivered;

    /* See decoders.h. While it is being decoded, the last two belong to another thread. */
    uint64_t decoders; /* that its input needs */
    bool is_being_decoded;
    struct stored_shard decoded; /* the input for a host that lacks one of them */
    struct shard_store decoded_store;
};

/* Checks a shard of the input, and takes ownership of it even on failure. */
MUST_CHECK struct task *task_new(struct stored_shard *input);

/* A task of --shards, whose command finds its own input. */
MUST_CHECK struct task *task_new_numbered(uint64_t index, uint64_t count);

static inline bool task_has_input(const struct task *task)
{
    return task->input_size > 0;
}

/* Fails unless `result` is a valid shard with the same index and range as the task's. */
MUST_CHECK int task_check_result(const struct task *task, const struct stored_shard *result);

/* Frees the input once the job is done and no worker or decoder holds it. If the result has also
 * been delivered, frees the task. */
void task_release(struct task *task);

void task_free(struct task *task);

#endif
