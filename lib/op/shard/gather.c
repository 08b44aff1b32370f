/* Shards in files are found by a pass that seeks over their data, and read when their turn comes.
 * Each pipe has a thread, so no writer ever waits for another to be drained: the thread lends its
 * reader to the joiner if it holds the shard that the joiner is waiting for, and otherwise puts the
 * shard in a spill. */
#include "op/shard/gather.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/io.h"
#include "base/pool.h"
#include "base/set.h"
#include "io/operand.h"
#include "op/shard/join.h"
#include "stream/spool.h"
#include "stream/tsr.h"

struct inlet {
    struct gatherer *gatherer;
    const char *path;
    struct source *pipe; /* NULL for a file */
    struct spill spill;
    pthread_t thread;
    bool started;
    bool lent; /* the joiner has the pipe */
};

/* A shard that is waiting for its turn. */
struct arrival {
    uint64_t index; /* the key of the heap */
    struct inlet *inlet;
    enum {
        IN_FILE,
        IN_SPILL,
        IN_PIPE
    } place;
    struct spill_range range;
    struct tsr_place in_file;
};

struct gatherer {
    struct inlet *inlets;
    size_t count;
    _Atomic uint64_t *meter;
    struct joiner joiner;
    struct set inputs; /* that the joined shards name, alone and with their states */
    struct io_cancel cancel;

    pthread_mutex_t lock; /* guards all below, and `lent` */
    pthread_cond_t changed;
    struct heap arrivals;
    uint64_t wanted;
    bool busy; /* the wanted shard is being joined, or is about to be */
    size_t open_pipes;
    bool failed;
    struct error error;
};

static const char *name_of(const struct inlet *inlet)
{
    return inlet->pipe ? inlet->pipe->name : inlet->path;
}

/* Keeps the first error and frees every thread that waits. Called with the lock held. */
static void note_failure(struct gatherer *gatherer)
{
    if (!gatherer->failed)
        gatherer->error = *error_last();
    gatherer->failed = true;
    io_cancel_raise(&gatherer->cancel);
    pthread_cond_broadcast(&gatherer->changed);
}

static int announce(struct gatherer *gatherer, const struct arrival *arrival)
{
    pthread_mutex_lock(&gatherer->lock);
    int status = heap_push(&gatherer->arrivals, arrival);
    pthread_cond_broadcast(&gatherer->changed);
    pthread_mutex_unlock(&gatherer->lock);
    return status;
}

static bool claim_turn(struct inlet *inlet, uint64_t index)
{
    struct gatherer *gatherer = inlet->gatherer;

    pthread_mutex_lock(&gatherer->lock);
    bool claimed = index == gatherer->wanted && !gatherer->busy;
    gatherer->busy |= claimed;
    inlet->lent = claimed;
    pthread_mutex_unlock(&gatherer->lock);
    return claimed;
}

/* After a failure the joiner may still hold the pipe, so the thread must not touch it again. */
static bool await_return(struct inlet *inlet)
{
    struct gatherer *gatherer = inlet->gatherer;

    pthread_mutex_lock(&gatherer->lock);
    while (inlet->lent && !gatherer->failed)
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

static int drain(struct inlet *inlet)
{
    for (bool found = false; next_shard(inlet->pipe, &found) == 0;) {
        if (!found)
            return 0;

        struct arrival arrival = {.index = inlet->pipe->shard.index, .inlet = inlet};
        arrival.place = claim_turn(inlet, arrival.index) ? IN_PIPE : IN_SPILL;
        if (arrival.place == IN_SPILL &&
            spool_shard(&inlet->spill, inlet->pipe, &arrival.range) < 0)
            return source_locate(inlet->pipe);
        if (announce(inlet->gatherer, &arrival) < 0)
            break;
        if (!await_return(inlet))
            return 0;
    }
    return -1;
}

static void *drain_main(void *argument)
{
    struct inlet *inlet = argument;
    struct gatherer *gatherer = inlet->gatherer;

    io_cancel_bind(&gatherer->cancel);
    int status = drain(inlet);
    pthread_mutex_lock(&gatherer->lock);
    if (status < 0)
        note_failure(gatherer);
    gatherer->open_pipes--;
    pthread_cond_broadcast(&gatherer->changed);
    pthread_mutex_unlock(&gatherer->lock);
    return NULL;
}

static int start_draining(struct inlet *inlet)
{
    inlet->pipe = tsr_reader(input_open(inlet->path));
    if (!inlet->pipe)
        return -1;
    /* Standard input may be a file. */
    inlet->pipe->input->meter = inlet->gatherer->meter;

    pthread_mutex_lock(&inlet->gatherer->lock);
    inlet->started = thread_start(&inlet->thread, drain_main, inlet) == 0;
    inlet->gatherer->open_pipes += inlet->started;
    pthread_mutex_unlock(&inlet->gatherer->lock);
    return inlet->started ? 0 : -1;
}

static int index_file(struct inlet *inlet)
{
    struct source *source = tsr_reader(input_open(inlet->path));
    int status = source ? 0 : -1;

    for (bool found = false; status == 0 && (status = next_shard(source, &found)) == 0 && found;) {
        struct arrival arrival = {source->shard.index, inlet, IN_FILE,
                                  .in_file = tsr_reader_shard_place(source)};

        status = announce(inlet->gatherer, &arrival);
    }
    source_free(source);
    return status;
}

static struct source *reopen_in_file(const struct arrival *arrival)
{
    struct source *source = tsr_reader(input_open(arrival->inlet->path));
    bool found = false;

    if (!source)
        return NULL;
    source->input->meter = arrival->inlet->gatherer->meter;
    tsr_reader_seek_shard(source, arrival->in_file);

    int status = next_shard(source, &found);
    if (status == 0 && found && source->shard.index == arrival->index)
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
    return join_shard(&gatherer->joiner, source);
}

static int join_arrival(struct gatherer *gatherer, const struct arrival *arrival)
{
    struct inlet *inlet = arrival->inlet;

    if (arrival->place == IN_PIPE)
        return join_checked(gatherer, inlet->pipe);

    struct source *source = arrival->place == IN_FILE
                                ? reopen_in_file(arrival)
                                : spool_open_shard(&inlet->spill, arrival->range, name_of(inlet));
    int status = source ? join_checked(gatherer, source) : -1;
    source_free(source);
    if (arrival->place == IN_SPILL)
        spill_discard(&inlet->spill, arrival->range);
    return status;
}

/* Waits for a shard that the joiner can judge: the wanted one, or one that must not be there.
 * Leaves *found false if no more will come. Called with the lock held. */
static int await_arrival(struct gatherer *gatherer, struct arrival *arrival, bool *found)
{
    for (*found = false; !gatherer->failed;) {
        const struct arrival *least = heap_least(&gatherer->arrivals);

        *found = least && (least->index <= gatherer->wanted || gatherer->joiner.complete ||
                           gatherer->open_pipes == 0);
        if (*found)
            heap_pop(&gatherer->arrivals, arrival);
        if (*found || gatherer->open_pipes == 0)
            return 0;
        pthread_cond_wait(&gatherer->changed, &gatherer->lock);
    }
    return -1;
}

/* Called, and returns, with the lock held. */
static int join_all(struct gatherer *gatherer)
{
    struct arrival arrival;

    for (bool found; await_arrival(gatherer, &arrival, &found) == 0;) {
        gatherer->busy = true;
        pthread_mutex_unlock(&gatherer->lock);
        int status = found ? join_arrival(gatherer, &arrival) : join_finish(&gatherer->joiner);
        pthread_mutex_lock(&gatherer->lock);
        if (status < 0 || !found)
            return status;
        gatherer->wanted++;
        gatherer->busy = false;
        if (arrival.place == IN_PIPE)
            arrival.inlet->lent = false;
        pthread_cond_broadcast(&gatherer->changed);
    }
    return -1;
}

static int open_inlets(struct gatherer *gatherer, char *const *paths)
{
    for (size_t i = 0; i < gatherer->count; i++) {
        struct inlet *inlet = &gatherer->inlets[i];

        inlet->gatherer = gatherer;
        inlet->path = paths[i];
        if ((operand_file_size(paths[i]) > 0 ? index_file(inlet) : start_draining(inlet)) < 0)
            return -1;
    }
    return 0;
}

static void close_inlets(struct gatherer *gatherer)
{
    for (struct inlet *inlet = gatherer->inlets; inlet < gatherer->inlets + gatherer->count;
         inlet++) {
        if (inlet->started)
            pthread_join(inlet->thread, NULL);
        source_free(inlet->pipe);
        spill_free(&inlet->spill);
    }
}

int gather(char *const *paths, size_t count, _Atomic uint64_t *meter, struct sink *out)
{
    struct gatherer gatherer = {
        .inlets = allocate(count, sizeof(struct inlet)),
        .count = count,
        .meter = meter,
        .joiner = {.out = out},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .arrivals = {.item_size = sizeof(struct arrival)},
    };

    if (!gatherer.inlets || io_cancel_init(&gatherer.cancel) < 0) {
        free(gatherer.inlets);
        return -1;
    }

    const struct io_cancel *outer = io_cancel_bind(&gatherer.cancel);
    int status = open_inlets(&gatherer, paths);
    pthread_mutex_lock(&gatherer.lock);
    if (status < 0 || join_all(&gatherer) < 0)
        note_failure(&gatherer);
    pthread_mutex_unlock(&gatherer.lock);
    io_cancel_bind(outer);

    close_inlets(&gatherer);
    io_cancel_free(&gatherer.cancel);
    joiner_free(&gatherer.joiner);
    set_free(&gatherer.inputs);
    heap_free(&gatherer.arrivals);
    free(gatherer.inlets);
    if (gatherer.failed)
        *error_last() = gatherer.error;
    return gatherer.failed ? -1 : 0;
}
