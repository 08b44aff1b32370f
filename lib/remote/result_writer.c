#include "remote/result_writer.h"

#include <stdlib.h>
#include <sys/eventfd.h>

#include "base/pool.h"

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
        int status = source ? sink_copy_shard(outlet->sink, source) : -1;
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
    free(outlet);
    return status;
}
