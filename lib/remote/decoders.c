#include "remote/decoders.h"

#include <string.h>

#include "base/cpu_share.h"
#include "base/pool.h"
#include "io/deferred.h"
#include "remote/event_loop.h"

static int add_need(struct decoders *decoders, struct task *task, const struct phrase *name)
{
    for (size_t i = 0; i < DECODERS_MAX; i++) {
        uint64_t bit = UINT64_C(1) << i;

        if (decoders->needed & bit && strcmp(decoders->names[i].text, name->text) != 0)
            continue;
        decoders->names[i] = *name;
        decoders->needed |= bit;
        task->decoders |= bit;
        return 0;
    }
    return fail("found more than %d kinds of compressed images and video", DECODERS_MAX);
}

int decoders_find(struct decoders *decoders, struct task *task)
{
    struct source *source = stored_shard_open(&task->input, "shard");
    int status = source ? 0 : -1;

    for (enum item item;
         status == 0 && (status = source_next(source, &item)) == 0 && item == ITEM_RECORD;) {
        struct phrase name;

        if (deferred_decoder_of(&source->record, &name))
            status = add_need(decoders, task, &name);
    }
    source_free(source);
    return status;
}

/* If this machine lacks a decoder too, the host gets the shards as they are. Its tools then say
 * what to install, and other hosts take over. */
void decoders_learn(const struct decoders *decoders, struct host_decoders *known,
                    struct host_decoders answer, const char *host)
{
    uint64_t lacked = answer.lacked & answer.asked & ~known->asked;

    known->asked |= answer.asked;
    for (size_t i = 0; i < DECODERS_MAX; i++) {
        if (!(lacked >> i & 1) || deferred_require_decoder(decoders->names[i].text) < 0)
            continue;
        known->lacked |= UINT64_C(1) << i;
        warning("%s: found no decoder for %s there, so its shards are decoded here and are larger",
                host, decoders->names[i].text);
    }
}

static int copy_decoded(struct sink *sink, void *source)
{
    return deferred_copy_decoded(sink, source, cpu_share()) < 0 ? source_locate(source) : 0;
}

static void *decode(void *argument)
{
    struct decoders *decoders = argument;
    struct task *task = decoders->task;
    struct source *source = stored_shard_open(&task->input, "standard input");

    decoders->has_failed = !source || stored_shard_write(&task->decoded, &task->decoded_store,
                                                         copy_decoded, source) < 0;
    decoders->error = *error_last();
    source_free(source);
    decoders->has_finished = true;
    event_loop_wake();
    return NULL;
}

int decoders_start(struct decoders *decoders, struct task *task)
{
    decoders->task = task;
    decoders->has_finished = false;
    task->is_being_decoded = thread_start(&decoders->thread, decode, decoders) == 0;
    if (task->is_being_decoded)
        return 0;
    decoders->task = NULL;
    return -1;
}

void decoders_stop(struct decoders *decoders)
{
    struct task *task = decoders->task;

    if (!task)
        return;
    pthread_join(decoders->thread, NULL);
    decoders->task = NULL;
    task->is_being_decoded = false;
    task_release(task);
}

int decoders_collect(struct decoders *decoders)
{
    if (!decoders->task || !decoders->has_finished)
        return 0;
    decoders_stop(decoders);
    if (!decoders->has_failed)
        return 0;
    *error_last() = decoders->error;
    return -1;
}
