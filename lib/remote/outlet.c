#include "remote/outlet.h"

#include <stdlib.h>
#include <sys/eventfd.h>

#include "base/pool.h"

/* This much of a result is mapped at a time. */
#define WINDOW_SIZE (4 * MIB)

/* It is full with this many shards, or with this many bytes in more than two. */
#define FULL_COUNT 1024
#define FULL_SIZE (16 * MIB)

struct delivery {
    struct delivery *next;
    struct parcel parcel;
};

struct outlet {
    struct sink *sink;
    int bell;
    pthread_t thread;
    struct block window;
    size_t count; /* of the list */
    uint64_t size;

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t changed;
    struct delivery *first; /* those before `unwritten` are done with */
    struct delivery *unwritten;
    struct delivery **end;
    bool closing;
    bool abandoned;
    bool failed;
    struct error error;
};

/* By way of memory: sink_copy would put the file's own pages in a pipe, where a reader that splices
 * them on could still hold them when the store writes over them. */
static int copy_record(struct outlet *outlet, struct source *source)
{
    size_t most = WINDOW_SIZE / dtype_size(source->record.dtype);
    struct piece piece;

    if (sink_begin(outlet->sink, &source->record) < 0)
        return -1;
    do {
        if (source_take_piece(source, most, &outlet->window, &piece) < 0 ||
            sink_put(outlet->sink, &piece) < 0)
            return -1;
    } while (piece.size > 0);
    return sink_end(outlet->sink);
}

static int copy_shard(struct outlet *outlet, struct source *source)
{
    enum item item;

    if (sink_open_shard(outlet->sink, &source->shard) < 0)
        return -1;
    while (source_next(source, &item) == 0) {
        if (item != ITEM_RECORD)
            return sink_close_shard(outlet->sink, &source->shard);
        if (copy_record(outlet, source) < 0)
            break;
    }
    return -1;
}

static void *write_all(void *argument)
{
    struct outlet *outlet = argument;

    pthread_mutex_lock(&outlet->lock);
    while (!outlet->failed && !outlet->abandoned && (outlet->unwritten || !outlet->closing)) {
        const struct delivery *delivery = outlet->unwritten;

        if (!delivery) {
            pthread_cond_wait(&outlet->changed, &outlet->lock);
            continue;
        }
        pthread_mutex_unlock(&outlet->lock);
        struct source *source = parcel_open_shard(&delivery->parcel, "result");
        int status = source ? copy_shard(outlet, source) : -1;
        source_free(source);

        pthread_mutex_lock(&outlet->lock);
        outlet->unwritten = delivery->next;
        outlet->failed = status < 0;
        if (outlet->failed)
            outlet->error = *error_last();
        eventfd_write(outlet->bell, 1);
    }
    pthread_mutex_unlock(&outlet->lock);
    return NULL;
}

struct outlet *outlet_new(struct sink *sink, int bell)
{
    struct outlet *outlet = allocate(1, sizeof *outlet);

    if (!outlet)
        return NULL;
    *outlet = (struct outlet){
        .sink = sink,
        .bell = bell,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .end = &outlet->first,
    };
    if (thread_start(&outlet->thread, write_all, outlet) < 0) {
        free(outlet);
        return NULL;
    }
    return outlet;
}

int outlet_put(struct outlet *outlet, struct parcel *parcel)
{
    struct delivery *delivery = allocate(1, sizeof *delivery);

    if (!delivery)
        return -1;
    delivery->parcel = *parcel;
    outlet->count++;
    outlet->size += parcel->size;
    *parcel = (struct parcel){0};

    pthread_mutex_lock(&outlet->lock);
    *outlet->end = delivery;
    outlet->end = &delivery->next;
    if (!outlet->unwritten)
        outlet->unwritten = delivery;
    pthread_cond_signal(&outlet->changed);
    pthread_mutex_unlock(&outlet->lock);
    return 0;
}

int outlet_collect(struct outlet *outlet)
{
    pthread_mutex_lock(&outlet->lock);
    while (outlet->first != outlet->unwritten) {
        struct delivery *delivery = outlet->first;

        outlet->first = delivery->next;
        outlet->count--;
        outlet->size -= delivery->parcel.size;
        parcel_free(&delivery->parcel);
        free(delivery);
    }
    if (!outlet->first)
        outlet->end = &outlet->first;

    bool failed = outlet->failed;
    pthread_mutex_unlock(&outlet->lock);
    if (failed)
        *error_last() = outlet->error;
    return failed ? -1 : 0;
}

bool outlet_is_full(const struct outlet *outlet)
{
    return outlet->count >= FULL_COUNT || (outlet->count > 2 && outlet->size >= FULL_SIZE);
}

int outlet_close(struct outlet *outlet, bool abandon)
{
    pthread_mutex_lock(&outlet->lock);
    outlet->closing = true;
    outlet->abandoned = abandon;
    pthread_cond_signal(&outlet->changed);
    pthread_mutex_unlock(&outlet->lock);
    pthread_join(outlet->thread, NULL);

    /* The caller that abandons has an error of its own to report. */
    outlet->failed &= !abandon;
    outlet->unwritten = NULL;

    int status = outlet_collect(outlet);
    block_free(&outlet->window);
    free(outlet);
    return status;
}
