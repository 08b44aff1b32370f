#include "base/queue.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/pool.h"
#include "base/size.h"

/* So that a thread that finishes early finds another job. */
enum {
    SLOTS_PER_THREAD = 2
};

struct queue {
    queue_job *job;
    void *context;
    unsigned slots;
    unsigned threads; /* that may be started */
    unsigned started;
    uint64_t collected;

    pthread_mutex_t lock; /* guards all below; the owner may read `submitted` without it */
    pthread_cond_t job_posted;
    pthread_cond_t job_done;
    uint64_t submitted;
    uint64_t begun;
    bool closing;
    bool done[POOL_MAX_THREADS * SLOTS_PER_THREAD];
    pthread_t workers[];
};

/* Called, and returns, with the lock held. */
static void run_next(struct queue *queue)
{
    unsigned slot = (unsigned)(queue->begun++ % queue->slots);

    pthread_mutex_unlock(&queue->lock);
    queue->job(queue->context, slot);
    pthread_mutex_lock(&queue->lock);
    queue->done[slot] = true;
    pthread_cond_signal(&queue->job_done);
}

static void *worker_main(void *argument)
{
    struct queue *queue = argument;

    pthread_mutex_lock(&queue->lock);
    while (!queue->closing) {
        if (queue->begun < queue->submitted)
            run_next(queue);
        else
            pthread_cond_wait(&queue->job_posted, &queue->lock);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

struct queue *queue_new(unsigned threads, queue_job *job, void *context)
{
    threads = (unsigned)size_clamp(threads, 1, POOL_MAX_THREADS);
    struct queue *queue = allocate(1, sizeof *queue + threads * sizeof queue->workers[0]);

    if (!queue)
        return NULL;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->job_posted, NULL);
    pthread_cond_init(&queue->job_done, NULL);
    queue->job = job;
    queue->context = context;
    queue->threads = threads > 1 ? threads : 0;
    queue->slots = threads > 1 ? threads * SLOTS_PER_THREAD : 1;
    return queue;
}

void queue_free(struct queue *queue)
{
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->closing = true;
    pthread_cond_broadcast(&queue->job_posted);
    pthread_mutex_unlock(&queue->lock);
    for (unsigned i = 0; i < queue->started; i++)
        pthread_join(queue->workers[i], NULL);
    pthread_cond_destroy(&queue->job_done);
    pthread_cond_destroy(&queue->job_posted);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

unsigned queue_slots(const struct queue *queue)
{
    return queue->slots;
}

unsigned queue_length(const struct queue *queue)
{
    return (unsigned)(queue->submitted - queue->collected);
}

unsigned queue_next_slot(const struct queue *queue)
{
    return (unsigned)(queue->submitted % queue->slots);
}

void queue_submit(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->done[queue_next_slot(queue)] = false;
    queue->submitted++;
    pthread_cond_signal(&queue->job_posted);
    pthread_mutex_unlock(&queue->lock);

    if (queue->started >= size_min(queue->threads, queue_length(queue)))
        return;
    if (thread_start(&queue->workers[queue->started], worker_main, queue) == 0)
        queue->started++;
    else
        queue->threads = queue->started;
}

bool queue_is_ready(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    bool ready = queue_length(queue) > 0 && queue->done[queue->collected % queue->slots];
    pthread_mutex_unlock(&queue->lock);
    return ready;
}

unsigned queue_collect(struct queue *queue)
{
    unsigned slot = (unsigned)(queue->collected % queue->slots);

    pthread_mutex_lock(&queue->lock);
    if (queue->begun == queue->collected)
        run_next(queue);
    while (!queue->done[slot])
        pthread_cond_wait(&queue->job_done, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    queue->collected++;
    return slot;
}
