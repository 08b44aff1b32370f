#include "remote/task.h"

#include <inttypes.h>
#include <stdlib.h>

/* Reads through a shard, seeking over its data. */
static int inspect(const struct stored_shard *stored, struct shard *marks)
{
    struct source *source = stored_shard_open(stored, "shard");
    enum item item = ITEM_RECORD;
    int status = source ? 0 : -1;

    while (status == 0 && item == ITEM_RECORD)
        status = source_next(source, &item);
    if (source)
        *marks = source->shard;
    source_free(source);
    return status;
}

struct task *task_new(struct stored_shard *input)
{
    struct task *task = allocate(1, sizeof *task);

    if (!task || inspect(input, &task->marks) < 0) {
        stored_shard_free(input);
        free(task);
        return NULL;
    }
    task->input = *input;
    task->input_size = input->size;
    return task;
}

struct task *task_new_numbered(uint64_t index, uint64_t count)
{
    struct task *task = allocate(1, sizeof *task);

    if (!task)
        return NULL;
    task->marks = (struct shard){.index = index, .cut = CUT_FRAMES, .first = index, .length = 1};
    task->marks.last = index + 1 == count;
    return task;
}

int task_check_result(const struct task *task, const struct stored_shard *result)
{
    const struct shard *asked = &task->marks;
    struct shard given;

    if (inspect(result, &given) < 0)
        return -1;
    if (given.index != asked->index)
        return fail("found shard %" PRIu64 ", expected shard %" PRIu64, given.index, asked->index);
    if (!task_has_input(task) && given.last != asked->last)
        return fail("found %s %" PRIu64 " shards, expected $TRUN_SHARDS of them",
                    given.last ? "only" : "more than", given.index + 1);
    if (!task_has_input(task))
        return 0;
    /* Unstacking turns rows into frames, but nothing turns frames into rows. */
    if ((given.cut == CUT_ROWS && asked->cut != CUT_ROWS) || given.first != asked->first ||
        given.length != asked->length || given.last != asked->last)
        return fail("found a shard with another range than the one that was sent");
    return 0;
}

static void free_input(struct task *task)
{
    stored_shard_free(&task->input);
    stored_shard_free(&task->decoded);
    shard_store_free(&task->decoded_store);
}

void task_release(struct task *task)
{
    if (!task->job.done || task->job.holders > 0 || task->is_being_decoded)
        return;
    free_input(task);
    if (task->delivered)
        task_free(task);
}

void task_free(struct task *task)
{
    free_input(task);
    stored_shard_free(&task->result);
    free(task);
}
