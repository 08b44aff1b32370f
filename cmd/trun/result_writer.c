#include "cmd/trun/result_writer.h"

#include <stdlib.h>

#include "base/pool.h"
#include "remote/event_loop.h"

/* The queue is full at this many shards, or at this many bytes in more than two shards. */
#define FULL_COUNT 1024
#define FULL_SIZE (16 * MIB)

struct queued_result {
    struct queued_result *next;
    struct stored_shard stored;
};

struct result_writer {
    struct sink *sink;
    pthread_t thread;
    size_t count; /* of the list */
    uint64_t size;

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t changed;
    struct queued_result *first; /* those before `unwritten` have been written */
    struct queued_result *unwritten;
    struct queued_result **end;
    bool closing;
    bool cancelled;
    bool failed;
    struct error error;
};

static void *write_results(void *argument)
{
    struct result_writer *writer = argument;

    pthread_mutex_lock(&writer->lock);
    while (!writer->failed && !writer->cancelled && (writer->unwritten || !writer->closing)) {
        const struct queued_result *queued = writer->unwritten;

        if (!queued) {
            pthread_cond_wait(&writer->changed, &writer->lock);
            continue;
        }
        pthread_mutex_unlock(&writer->lock);
        struct source *source = stored_shard_open(&queued->stored, "result");
        int status = source ? sink_copy_shard(writer->sink, source) : -1;
        source_free(source);

        pthread_mutex_lock(&writer->lock);
        writer->unwritten = queued->next;
        writer->failed = status < 0;
        if (writer->failed)
            writer->error = *error_last();
        event_loop_wake();
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

struct result_writer *result_writer_new(struct sink *sink)
{
    struct result_writer *writer = allocate(1, sizeof *writer);

    if (!writer)
        return NULL;
    *writer = (struct result_writer){
        .sink = sink,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .end = &writer->first,
    };
    if (thread_start(&writer->thread, write_results, writer) < 0) {
        free(writer);
        return NULL;
    }
    return writer;
}

int result_writer_put(struct result_writer *writer, struct stored_shard *stored)
{
    struct queued_result *queued = allocate(1, sizeof *queued);

    if (!queued)
        return -1;
    queued->stored = *stored;
    writer->count++;
    writer->size += stored->size;
    *stored = (struct stored_shard){0};

    pthread_mutex_lock(&writer->lock);
    *writer->end = queued;
    writer->end = &queued->next;
    if (!writer->unwritten)
        writer->unwritten = queued;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    return 0;
}

int result_writer_collect(struct result_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    while (writer->first != writer->unwritten) {
        struct queued_result *queued = writer->first;

        writer->first = queued->next;
        writer->count--;
        writer->size -= queued->stored.size;
        stored_shard_free(&queued->stored);
        free(queued);
    }
    if (!writer->first)
        writer->end = &writer->first;

    bool failed = writer->failed;
    pthread_mutex_unlock(&writer->lock);
    if (failed)
        *error_last() = writer->error;
    return failed ? -1 : 0;
}

bool result_writer_is_full(const struct result_writer *writer)
{
    return writer->count >= FULL_COUNT || (writer->count > 2 && writer->size >= FULL_SIZE);
}

int result_writer_close(struct result_writer *writer, bool cancel)
{
    pthread_mutex_lock(&writer->lock);
    writer->closing = true;
    writer->cancelled = cancel;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);

    /* A caller that cancels has its own error to report. */
    writer->failed &= !cancel;
    writer->unwritten = NULL;

    int status = result_writer_collect(writer);
    free(writer);
    return status;
}
