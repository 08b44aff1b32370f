#include "base/pipeline.h"

#include "base/io.h"

struct flow {
    const struct pipeline *stages;
    unsigned slots;
    struct io_cancel cancel;

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t changed;
    size_t jobs_read;
    size_t jobs_written;
    bool reading;
    bool writing;
    bool ended;
    bool failed;
    struct error error;
    bool computed[POOL_MAX_THREADS * PIPELINE_SLOTS_PER_WORKER];
};

/* Takes the lock back after a stage. Returns whether the stage went well. */
static bool finish_stage(struct flow *flow, int status)
{
    pthread_mutex_lock(&flow->lock);
    if (status < 0 && !flow->failed) {
        flow->failed = true;
        flow->error = *error_last();
        io_cancel_raise(&flow->cancel);
    }
    pthread_cond_broadcast(&flow->changed);
    return status == 0;
}

static void write_next(struct flow *flow)
{
    unsigned slot = (unsigned)(flow->jobs_written % flow->slots);

    flow->writing = true;
    pthread_mutex_unlock(&flow->lock);
    finish_stage(flow, flow->stages->write(flow->stages->context, slot));
    flow->writing = false;
    flow->computed[slot] = false;
    flow->jobs_written++;
}

static void read_and_compute_next(struct flow *flow, unsigned worker)
{
    const struct pipeline *stages = flow->stages;
    unsigned slot = (unsigned)(flow->jobs_read % flow->slots);
    bool ended = false;

    flow->reading = true;
    pthread_mutex_unlock(&flow->lock);
    bool read = finish_stage(flow, stages->read(stages->context, slot, &ended));
    flow->reading = false;
    flow->ended = ended;
    if (!read || ended)
        return;

    flow->jobs_read++;
    pthread_mutex_unlock(&flow->lock);
    flow->computed[slot] = finish_stage(flow, stages->compute(stages->context, slot, worker));
}

static int run_worker(void *context, size_t worker, unsigned thread)
{
    struct flow *flow = context;
    const struct io_cancel *outer = io_cancel_bind(&flow->cancel);

    (void)thread;
    pthread_mutex_lock(&flow->lock);
    while (!flow->failed && !(flow->ended && flow->jobs_written == flow->jobs_read)) {
        bool slot_free = flow->jobs_read - flow->jobs_written < flow->slots;

        /* Writing comes first, so that no result waits behind a read that blocks. */
        if (!flow->writing && flow->computed[flow->jobs_written % flow->slots])
            write_next(flow);
        else if (!flow->reading && !flow->ended && slot_free)
            read_and_compute_next(flow, (unsigned)worker);
        else
            pthread_cond_wait(&flow->changed, &flow->lock);
    }
    pthread_mutex_unlock(&flow->lock);
    io_cancel_bind(outer);
    return 0;
}

static int run_in_turn(const struct pipeline *stages)
{
    for (;;) {
        bool ended = false;

        if (stages->read(stages->context, 0, &ended) < 0)
            return -1;
        if (ended)
            return 0;
        if (stages->compute(stages->context, 0, 0) < 0 || stages->write(stages->context, 0) < 0)
            return -1;
    }
}

int pipeline_run(const struct pipeline *pipeline, struct pool *pool)
{
    if (pipeline->workers <= 1)
        return run_in_turn(pipeline);

    struct flow flow = {
        .stages = pipeline,
        .slots = pipeline->workers * PIPELINE_SLOTS_PER_WORKER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    if (io_cancel_init(&flow.cancel) < 0)
        return -1;
    int status = pool_run(pool, pipeline->workers, run_worker, &flow);
    io_cancel_free(&flow.cancel);
    if (flow.failed)
        *error_last() = flow.error;
    return flow.failed ? -1 : status;
}
