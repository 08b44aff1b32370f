/* One shard on its way through a run, and the checks that its result must pass. */
#ifndef REMOTE_TASK_H
#define REMOTE_TASK_H

#include "base/schedule.h"
#include "remote/digest.h"
#include "remote/stored_shard.h"

struct task {
    struct job job;
    struct task *next; /* in the order of the input */
    struct shard marks;
    struct digest key;   /* of the command and the input, under --resume */
    struct parcel input; /* until no worker needs it */
    uint64_t input_size;
    struct parcel result; /* from when the job is done until it is delivered */
    bool delivered;
};

/* Checks a shard of the input. Takes it over, even on failure. */
MUST_CHECK struct task *task_new(struct parcel *input);

/* Fails unless `result` is a valid shard and answers this one. */
MUST_CHECK int task_check_result(const struct task *task, const struct parcel *result);

/* Frees what nobody needs any more: the input, and in the end the task itself. */
void task_tidy(struct task *task);

void task_free(struct task *task);

#endif
