#include "op/array/batches.h"

#include <stdlib.h>

#include "base/pipeline.h"
#include "op/elementwise/operation.h"

struct progress {
    const struct batch_work *work;
    struct batch *slots;
    uint64_t units;
};

static int take_units(const struct batch_work *work, struct batch *batch)
{
    /* Mapping has a fixed cost, which a longer batch amortises. */
    const struct input *input = source_live_input(work->in);
    size_t size = input && input->is_file ? 4 * BATCH_SIZE : BATCH_SIZE;
    size_t most = size_div_up(size, size_max(work->in_unit, work->out_unit));

    if (source_take(work->in, work->in_unit, most, &batch->in) < 0)
        return -1;
    batch->count = batch->in.size / work->in_unit;
    return 0;
}

static int read_batch(void *context, unsigned slot, bool *ended)
{
    struct progress *progress = context;
    const struct batch_work *work = progress->work;
    struct batch *batch = &progress->slots[slot];

    batch->first = progress->units;
    if ((work->read ? work->read(work->context, batch) : take_units(work, batch)) < 0)
        return -1;
    progress->units += batch->count;
    *ended = batch->count == 0;
    return 0;
}

static int compute_batch(void *context, unsigned slot, unsigned worker)
{
    const struct progress *progress = context;
    const struct batch_work *work = progress->work;
    struct batch *batch = &progress->slots[slot];

    (void)worker;
    block_prefetch(&batch->in);
    if (buffer_prepare(&batch->out, batch->count, work->out_unit) < 0)
        return -1;

    int status = work->compute(work->context, batch);
    block_release(&batch->in);
    return status;
}

static int write_batch(void *context, unsigned slot)
{
    const struct progress *progress = context;
    const struct buffer *out = &progress->slots[slot].out;

    return sink_write(progress->work->out, out->data, out->size);
}

int batches_run(struct batches *batches, const struct batch_work *work, struct pool *pool)
{
    unsigned threads = pool ? pool_threads(pool) : 1;
    uint64_t size = size_max(record_size(&work->in->record), record_size(&work->out->record));
    struct source *in = work->in;
    bool ended;

    if (!batches->slots) {
        batches->slots =
            allocate((size_t)threads * PIPELINE_SLOTS_PER_WORKER, sizeof(struct batch));
        if (!batches->slots)
            return -1;
        batches->count = (size_t)threads * PIPELINE_SLOTS_PER_WORKER;
    }
    if (!work->read && source_payload_ended(in, &ended) < 0)
        return -1;

    struct progress progress = {work, batches->slots};
    struct pipeline pipeline = {
        .read = read_batch,
        .compute = compute_batch,
        .write = write_batch,
        .context = &progress,
        .workers = (unsigned)size_clamp(size / (4 * BATCH_SIZE), 1, threads),
    };
    return pipeline_run(&pipeline, pool);
}

void batches_free(struct batches *batches)
{
    for (struct batch *batch = batches->slots; batches->count > 0; batches->count--, batch++) {
        block_free(&batch->in);
        buffer_free(&batch->out);
        buffer_free(&batch->scratch);
    }
    free(batches->slots);
    batches->slots = NULL;
}

int elementwise_host(struct engine *engine, const char *what, struct host *host)
{
    struct choice choice;

    if (engine_choose(engine, &elementwise_operation, NULL, what, &choice) < 0)
        return -1;
    *host = choice.device->host;
    if (choice.device->backend == &backend_ref)
        *host = (struct host){ISA_PORTABLE, NULL};
    return 0;
}
