/* Shards in files are indexed by a pass that seeks over their data, and read in order later. Each
 * pipe has a thread, so no writer waits for another pipe to be read. If the pipe's next shard is
 * the one that the joiner needs, the joiner reads it straight from the pipe. Otherwise the thread
 * stores it in a spill file. */
#include "op/shard/gather.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/io.h"
#include "base/pool.h"
#include "base/set.h"
#include "io/deferred.h"
#include "io/operand.h"
#include "op/shard/join.h"
#include "stream/spool.h"
#include "stream/tsr.h"

struct shard_operand {
    struct gatherer *gatherer;
    const char *path;
    struct source *pipe; /* NULL for a file */
    struct spill spill;
    pthread_t thread;
    bool started;
    bool in_use; /* the joiner is reading the pipe */
};

/* A shard that has not been joined yet. */
struct pending_shard {
    uint64_t index; /* the key of the heap */
    struct shard_operand *operand;
    enum {
        IN_FILE,
        IN_SPILL,
        IN_PIPE
    } place;
    struct spill_range range;
    struct tsr_place in_file;
};

struct gatherer {
    struct shard_operand *operands;
    size_t count;
    struct read_options options;
    struct joiner joiner;
    struct set inputs; /* that the joined shards name, alone and with their states */
    struct io_cancel cancel;

    pthread_mutex_t lock; /* guards all below, and `in_use` */
    pthread_cond_t changed;
    struct heap queue;
    uint64_t wanted;
    bool busy; /* the wanted shard is being joined, or is about to be */
    size_t open_pipes;
    bool failed;
    struct error error;
};

static const char *name_of(const struct shard_operand *operand)
{
    return operand->pipe ? operand->pipe->name : operand->path;
}

/* Keeps the first error and wakes every thread that waits. Called with the lock held. */
static void note_failure(struct gatherer *gatherer)
{
    if (!gatherer->failed)
        gatherer->error = *error_last();
    gatherer->failed = true;
    io_cancel_raise(&gatherer->cancel);
    pthread_cond_broadcast(&gatherer->changed);
}

static int enqueue(struct gatherer *gatherer, const struct pending_shard *pending)
{
    pthread_mutex_lock(&gatherer->lock);
    int status = heap_push(&gatherer->queue, pending);
    pthread_cond_broadcast(&gatherer->changed);
    pthread_mutex_unlock(&gatherer->lock);
    return status;
}

static bool claim_turn(struct shard_operand *operand, uint64_t index)
{
    struct gatherer *gatherer = operand->gatherer;

    pthread_mutex_lock(&gatherer->lock);
    bool claimed = index == gatherer->wanted && !gatherer->busy;
    gatherer->busy |= claimed;
    operand->in_use = claimed;
    pthread_mutex_unlock(&gatherer->lock);
    return claimed;
}

/* After a failure the joiner may still hold the pipe, so the thread must not touch it again. */
static bool await_release(struct shard_operand *operand)
{
    struct gatherer *gatherer = operand->gatherer;

    pthread_mutex_lock(&gatherer->lock);
    while (operand->in_use && !gatherer->failed)
        pthread_cond_wait(&gatherer->changed, &gatherer->lock);
    bool returned = !gatherer->failed;
    pthread_mutex_unlock(&gatherer->lock);
    return returned;
}

/* Moves to the start of the next shard. */
static int next_shard(struct source *source, bool *found)
{
    enum item item;

    do {
        if (source_next(source, &item) < 0)
            return source_locate(source);
        if (item == ITEM_RECORD && !source->in_shard) {
            error_set(ERROR_DATA, "found a record outside any shard, expected what tshard cut");
            return source_locate(source);
        }
    } while (item != ITEM_END && item != ITEM_SHARD_OPEN);
    *found = item == ITEM_SHARD_OPEN;
    return 0;
}

static int drain(struct shard_operand *operand)
{
    for (bool found = false; next_shard(operand->pipe, &found) == 0;) {
        if (!found)
            return 0;

        struct pending_shard pending = {.index = operand->pipe->shard.index, .operand = operand};
        pending.place = claim_turn(operand, pending.index) ? IN_PIPE : IN_SPILL;
        if (pending.place == IN_SPILL &&
            spool_shard(&operand->spill, operand->pipe, &pending.range) < 0)
            return source_locate(operand->pipe);
        if (enqueue(operand->gatherer, &pending) < 0)
            break;
        if (!await_release(operand))
            return 0;
    }
    return -1;
}

static void *drain_main(void *argument)
{
    struct shard_operand *operand = argument;
    struct gatherer *gatherer = operand->gatherer;

    io_cancel_bind(&gatherer->cancel);
    int status = drain(operand);
    pthread_mutex_lock(&gatherer->lock);
    if (status < 0)
        note_failure(gatherer);
    gatherer->open_pipes--;
    pthread_cond_broadcast(&gatherer->changed);
    pthread_mutex_unlock(&gatherer->lock);
    return NULL;
}

static int start_draining(struct shard_operand *operand)
{
    operand->pipe = tsr_reader(input_open(operand->path));
    if (!operand->pipe)
        return -1;
    /* Standard input may be a file. */
    operand->pipe->input->meter = operand->gatherer->options.meter;

    pthread_mutex_lock(&operand->gatherer->lock);
    operand->started = thread_start(&operand->thread, drain_main, operand) == 0;
    operand->gatherer->open_pipes += operand->started;
    pthread_mutex_unlock(&operand->gatherer->lock);
    return operand->started ? 0 : -1;
}

static int index_file(struct shard_operand *operand)
{
    struct source *source = tsr_reader(input_open(operand->path));
    int status = source ? 0 : -1;

    for (bool found = false; status == 0 && (status = next_shard(source, &found)) == 0 && found;) {
        struct pending_shard pending = {source->shard.index, operand, IN_FILE,
                                        .in_file = tsr_reader_shard_place(source)};

        status = enqueue(operand->gatherer, &pending);
    }
    source_free(source);
    return status;
}

static struct source *reopen_in_file(const struct pending_shard *pending)
{
    struct source *source = tsr_reader(input_open(pending->operand->path));
    bool found = false;

    if (!source)
        return NULL;
    source->input->meter = pending->operand->gatherer->options.meter;
    tsr_reader_seek_shard(source, pending->in_file);

    int status = next_shard(source, &found);
    if (status == 0 && found && source->shard.index == pending->index)
        return source;
    if (status == 0)
        error_set(ERROR_DATA, "the file changed while it was being read");
    source_locate(source);
    source_free(source);
    return NULL;
}

static int check_input(struct set *known, const int64_t pair[2])
{
    char text[40];
    bool is_new_input;
    bool is_new_state;

    int length = snprintf(text, sizeof text, "%" PRIx64, (uint64_t)pair[0]);
    if (set_add(known, text, &is_new_input) < 0)
        return -1;
    snprintf(text + length, sizeof text - (size_t)length, " %" PRIx64, (uint64_t)pair[1]);
    if (set_add(known, text, &is_new_state) < 0)
        return -1;
    if (is_new_state && !is_new_input)
        return fail("it is foreign: the input was changed, replaced or touched between the cutting "
                    "of this shard and of an earlier one");
    return 0;
}

static int join_checked(struct gatherer *gatherer, struct source *source)
{
    for (size_t i = 0; i < SHARD_INPUT_PAIRS; i++) {
        const int64_t *pair = source->shard.input[i];

        if (pair[0] != 0 && check_input(&gatherer->inputs, pair) < 0)
            return source_locate(source);
    }

    struct source *decoded = deferred_step(source, &gatherer->options);
    int status = decoded ? join_shard(&gatherer->joiner, decoded) : -1;
    source_free(decoded);
    return status;
}

static int join_pending(struct gatherer *gatherer, const struct pending_shard *pending)
{
    struct shard_operand *operand = pending->operand;

    if (pending->place == IN_PIPE)
        return join_checked(gatherer, operand->pipe);

    struct source *source =
        pending->place == IN_FILE
            ? reopen_in_file(pending)
            : spool_open_shard(&operand->spill, pending->range, name_of(operand));
    int status = source ? join_checked(gatherer, source) : -1;
    source_free(source);
    if (pending->place == IN_SPILL)
        spill_discard(&operand->spill, pending->range);
    return status;
}

/* Waits for a shard to pass to the joiner: the wanted one, or one that it will refuse. Leaves
 * *found false if no more will come. Called with the lock held. */
static int await_shard(struct gatherer *gatherer, struct pending_shard *pending, bool *found)
{
    for (*found = false; !gatherer->failed;) {
        const struct pending_shard *least = heap_least(&gatherer->queue);

        *found = least && (least->index <= gatherer->wanted || gatherer->joiner.previous.last ||
                           gatherer->open_pipes == 0);
        if (*found)
            heap_pop(&gatherer->queue, pending);
        if (*found || gatherer->open_pipes == 0)
            return 0;
        pthread_cond_wait(&gatherer->changed, &gatherer->lock);
    }
    return -1;
}

/* Called, and returns, with the lock held. */
static int join_all(struct gatherer *gatherer)
{
    struct pending_shard pending;

    for (bool found; await_shard(gatherer, &pending, &found) == 0;) {
        gatherer->busy = true;
        pthread_mutex_unlock(&gatherer->lock);
        int status = found ? join_pending(gatherer, &pending) : join_finish(&gatherer->joiner);
        pthread_mutex_lock(&gatherer->lock);
        if (status < 0 || !found)
            return status;
        gatherer->wanted++;
        gatherer->busy = false;
        if (pending.place == IN_PIPE)
            pending.operand->in_use = false;
        pthread_cond_broadcast(&gatherer->changed);
    }
    return -1;
}

static int open_operands(struct gatherer *gatherer, char *const *paths)
{
    for (size_t i = 0; i < gatherer->count; i++) {
        struct shard_operand *operand = &gatherer->operands[i];

        operand->gatherer = gatherer;
        operand->path = paths[i];
        if ((operand_file_size(paths[i]) > 0 ? index_file(operand) : start_draining(operand)) < 0)
            return -1;
    }
    return 0;
}

static void close_operands(struct gatherer *gatherer)
{
    for (struct shard_operand *operand = gatherer->operands;
         operand < gatherer->operands + gatherer->count; operand++) {
        if (operand->started)
            pthread_join(operand->thread, NULL);
        source_free(operand->pipe);
        spill_free(&operand->spill);
    }
}

int gather(char *const *paths, size_t count, const struct read_options *options, struct sink *out)
{
    struct gatherer gatherer = {
        .operands = allocate(count, sizeof(struct shard_operand)),
        .count = count,
        .options = *options,
        .joiner = {.out = out},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .queue = {.item_size = sizeof(struct pending_shard)},
    };

    if (!gatherer.operands || io_cancel_init(&gatherer.cancel) < 0) {
        free(gatherer.operands);
        return -1;
    }

    const struct io_cancel *outer = io_cancel_bind(&gatherer.cancel);
    int status = open_operands(&gatherer, paths);
    pthread_mutex_lock(&gatherer.lock);
    if (status < 0 || join_all(&gatherer) < 0)
        note_failure(&gatherer);
    pthread_mutex_unlock(&gatherer.lock);
    io_cancel_bind(outer);

    close_operands(&gatherer);
    io_cancel_free(&gatherer.cancel);
    joiner_free(&gatherer.joiner);
    set_free(&gatherer.inputs);
    heap_free(&gatherer.queue);
    free(gatherer.operands);
    if (gatherer.failed)
        *error_last() = gatherer.error;
    return gatherer.failed ? -1 : 0;
}
