/* Queues: batches of commands, the staging of data through them, and scratch memory. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "device/gpu/driver.h"

/* A copy of this size takes 0.1 to 0.4 ms over PCIe, some tens of times what a submission costs. */
#define STAGING_SIZE (4 * MIB)
#define STAGING_ALIGNMENT 64

/* A driver that starts commands at once sends one piece while the next is copied. Each still takes
 * the bus several times as long as the call takes the host. */
#define PROMPT_PIECE MIB

/* Larger tiles are no faster, and a display's driver may kill a kernel that runs for seconds. */
#define LARGEST_ROOM GIB

/* A tile that is still too large for this room cannot be cut, and may exceed the cap. */
#define LEAST_ROOM (16 * KIB)

/* Rows in the caller's memory, seen as one packed run of bytes. */
struct rows {
    unsigned char *data;
    size_t row_size;
    size_t stride;
};

/* Part of such a run, and its place in staging memory. */
struct transfer {
    struct rows rows;
    size_t offset;
    size_t size;
    size_t place;
};

struct batch {
    enum {
        FREE,
        OPEN,
        SUBMITTED
    } state;
    size_t staged;
    unsigned commands;
    struct buffer reads; /* of struct transfer */
};

struct gpu_queue {
    struct gpu *gpu;
    struct gpu_stream *stream; /* NULL until the first command */
    struct batch batches[GPU_BATCHES];
    unsigned current;
    struct gpu_buffer *scratch[GPU_SCRATCH_SLOTS];
    size_t largest_room;
    bool can_shrink; /* a job is running that will try smaller tiles if scratch is refused */
    bool failed;
    struct error error;
};

/* Keeps the first failure, and returns whether there has been none. */
static bool record_status(struct gpu_queue *queue, int status)
{
    if (status < 0 && !queue->failed) {
        queue->failed = true;
        queue->error = *error_last();
    }
    return !queue->failed;
}

static void copy_rows(const struct transfer *transfer, unsigned char *staging, bool to_staging)
{
    const struct rows *rows = &transfer->rows;

    for (size_t done = 0, size; done < transfer->size; done += size) {
        size_t row = (transfer->offset + done) / rows->row_size;
        size_t within = (transfer->offset + done) % rows->row_size;
        unsigned char *here = rows->data + row * rows->stride + within;
        unsigned char *there = staging + transfer->place + done;

        size = size_min(rows->row_size - within, transfer->size - done);
        memcpy(to_staging ? there : here, to_staging ? here : there, size);
    }
}

static void submit(struct gpu_queue *queue)
{
    struct batch *batch = &queue->batches[queue->current];

    if (batch->state != OPEN)
        return;

    int status = queue->gpu->driver->submit(queue->stream, queue->current);
    record_status(queue, status);
    batch->state = status == 0 ? SUBMITTED : FREE;
    queue->current = (queue->current + 1) % GPU_BATCHES;
}

/* Waits for a batch, and hands over what it has read. */
static void retire(struct gpu_queue *queue, unsigned index)
{
    struct batch *batch = &queue->batches[index];
    const struct transfer *reads = (const void *)batch->reads.data;

    if (batch->state == SUBMITTED &&
        record_status(queue, queue->gpu->driver->wait(queue->stream, index))) {
        for (size_t i = 0; i < batch->reads.size / sizeof *reads; i++)
            copy_rows(&reads[i], queue->stream->staging[index], false);
    }
    *batch = (struct batch){.reads = batch->reads};
    batch->reads.size = 0;
}

static void drain(struct gpu_queue *queue)
{
    submit(queue);
    for (unsigned age = 0; age < GPU_BATCHES; age++)
        retire(queue, (queue->current + age) % GPU_BATCHES);
}

/* The batch that takes the next command, or NULL after a failure. */
static struct batch *open_batch(struct gpu_queue *queue)
{
    const struct gpu_driver *driver = queue->gpu->driver;
    struct batch *batch = &queue->batches[queue->current];

    if (!queue->failed && !queue->stream) {
        queue->stream = driver->stream_new(queue->gpu, STAGING_SIZE);
        record_status(queue, queue->stream ? 0 : -1);
    }
    if (!queue->failed && batch->state != OPEN) {
        retire(queue, queue->current);
        if (!queue->failed && record_status(queue, driver->begin(queue->stream, queue->current)))
            batch->state = OPEN;
    }
    return queue->failed ? NULL : batch;
}

static bool lies_in_buffer(struct gpu_region region)
{
    return region.buffer && region.offset + region.size <= gpu_held_size(region.buffer->size);
}

static void stage(struct gpu_queue *queue, struct gpu_region region, struct rows rows, bool up)
{
    const struct gpu_driver *driver = queue->gpu->driver;
    size_t piece = up && driver->starts_at_once ? PROMPT_PIECE : STAGING_SIZE;
    struct transfer transfer = {.rows = rows};
    struct batch *batch;

    while (transfer.offset < region.size && (batch = open_batch(queue))) {
        assert(lies_in_buffer(region));
        transfer.place = batch->staged;
        transfer.size =
            size_min(region.size - transfer.offset, size_min(piece, STAGING_SIZE - batch->staged));

        struct gpu_region part = gpu_part(region, transfer.offset, transfer.size);
        if (up) {
            copy_rows(&transfer, queue->stream->staging[queue->current], true);
            record_status(queue, driver->upload(queue->stream, part, transfer.place));
        } else if (record_status(queue, buffer_append(&batch->reads, &transfer, sizeof transfer))) {
            record_status(queue, driver->download(queue->stream, part, transfer.place));
        }
        transfer.offset += transfer.size;
        batch->staged = size_round_up(batch->staged + transfer.size, STAGING_ALIGNMENT);
        if (batch->staged == STAGING_SIZE)
            submit(queue);
    }
}

void gpu_write_rows(struct gpu_queue *queue, struct gpu_region to, const void *data, size_t rows,
                    size_t stride)
{
    if (rows > 0)
        stage(queue, to, (struct rows){(unsigned char *)data, to.size / rows, stride}, true);
}

void gpu_read_rows(struct gpu_queue *queue, struct gpu_region from, void *data, size_t rows,
                   size_t stride)
{
    if (rows > 0)
        stage(queue, from, (struct rows){data, from.size / rows, stride}, false);
}

void gpu_write(struct gpu_queue *queue, struct gpu_region to, const void *data)
{
    gpu_write_rows(queue, to, data, 1, 0);
}

void gpu_read(struct gpu_queue *queue, struct gpu_region from, void *data)
{
    gpu_read_rows(queue, from, data, 1, 0);
}

void gpu_zero(struct gpu_queue *queue, struct gpu_region region)
{
    region.size = size_round_up(region.size, sizeof(uint32_t));
    if (region.size == 0 || !open_batch(queue))
        return;
    assert(lies_in_buffer(region) && region.offset % sizeof(uint32_t) == 0);
    record_status(queue, queue->gpu->driver->zero(queue->stream, region));
}

static void count_command(struct gpu_queue *queue, int status)
{
    record_status(queue, status);
    if (++queue->batches[queue->current].commands == GPU_BATCH_COMMANDS)
        submit(queue);
}

static bool suits_kernel(struct gpu_region region)
{
    return lies_in_buffer(region) && region.offset % GPU_ALIGNMENT == 0;
}

void gpu_launch(struct gpu_queue *queue, const struct gpu_launch *launch)
{
    struct gpu_launch checked = *launch;

    if (launch->threads == 0 || !open_batch(queue))
        return;
    assert(launch->threads <= INT32_MAX && launch->arguments_size <= GPU_MAX_ARGUMENTS);
    for (struct gpu_region *region = checked.regions; region < checked.regions + GPU_MAX_REGIONS;
         region++) {
        if (region->size == 0)
            *region = (struct gpu_region){0};
        assert(region->size == 0 || suits_kernel(*region));
    }
    count_command(queue, queue->gpu->driver->launch(queue->stream, &checked));
}

void gpu_multiply(struct gpu_queue *queue, const struct gpu_product *product)
{
    if (!open_batch(queue))
        return;
    assert(suits_kernel(product->a.region) && suits_kernel(product->b.region) &&
           suits_kernel(product->c.region));
    count_command(queue, queue->gpu->driver->multiply(queue->stream, product));
}

int gpu_finish(struct gpu_queue *queue)
{
    drain(queue);
    if (!queue->failed)
        return 0;
    queue->failed = false;
    *error_last() = queue->error;
    return -1;
}

static void free_slot(struct gpu_queue *queue, unsigned slot)
{
    if (!queue->scratch[slot])
        return;
    drain(queue);
    gpu_deallocate(queue->scratch[slot]);
    queue->scratch[slot] = NULL;
}

static void free_scratch(struct gpu_queue *queue)
{
    for (unsigned slot = 0; slot < GPU_SCRATCH_SLOTS; slot++)
        free_slot(queue, slot);
}

static size_t scratch_size(const struct gpu_queue *queue)
{
    size_t size = 0;

    for (unsigned slot = 0; slot < GPU_SCRATCH_SLOTS; slot++)
        size += queue->scratch[slot] ? queue->scratch[slot]->size : 0;
    return size;
}

/* Scratch has what lasting buffers and the driver leave of the cap. */
static size_t room_of(const struct gpu_queue *queue)
{
    const struct gpu *gpu = queue->gpu;
    size_t share = (gpu->cap / 2 - gpu->set_aside) / atomic_load(&gpu->queue_count);

    return size_clamp(share, LEAST_ROOM, queue->largest_room);
}

struct gpu_region gpu_scratch(struct gpu_queue *queue, unsigned slot, size_t size)
{
    struct gpu_buffer **buffer = &queue->scratch[slot];

    assert(slot < GPU_SCRATCH_SLOTS);
    if (!queue->failed && (!*buffer || (*buffer)->size < size)) {
        /* What has grown once, as sparse data does, is likely to grow again. */
        size_t ample = *buffer ? size + size / 2 : size;
        size_t wanted = size;

        free_slot(queue, slot);
        if (scratch_size(queue) + ample <= room_of(queue) / 2)
            wanted = ample;
        *buffer = gpu_allocate(queue->gpu, wanted, !queue->can_shrink);
        record_status(queue, *buffer ? 0 : -1);
    }
    return (struct gpu_region){queue->failed ? NULL : *buffer, 0, size};
}

int gpu_in_tiles(struct gpu_queue *queue, gpu_attempt *attempt, void *context)
{
    for (;;) {
        size_t room = room_of(queue);

        /* Jobs of different shapes have left each slot at its largest. */
        if (scratch_size(queue) > room + room / 2)
            free_scratch(queue);
        queue->can_shrink = room > LEAST_ROOM;
        record_status(queue, attempt(context, queue, room));
        queue->can_shrink = false;
        if (gpu_finish(queue) == 0)
            return 0;
        if (error_last()->kind != ERROR_DEVICE_MEMORY || room == LEAST_ROOM)
            return -1;
        free_scratch(queue);
        queue->largest_room = size_max(room / 2, LEAST_ROOM);
    }
}

struct gpu_queue *gpu_queue_new(struct device *device)
{
    struct gpu_queue *queue = allocate(1, sizeof *queue);

    if (!queue)
        return NULL;
    queue->gpu = device->state;
    queue->largest_room = size_min(queue->gpu->largest_buffer, LARGEST_ROOM);
    atomic_fetch_add(&queue->gpu->queue_count, 1);
    return queue;
}

void gpu_queue_free(struct gpu_queue *queue)
{
    if (!queue)
        return;
    if (queue->stream)
        queue->gpu->driver->stream_free(queue->stream);
    for (unsigned slot = 0; slot < GPU_SCRATCH_SLOTS; slot++) {
        if (queue->scratch[slot])
            gpu_deallocate(queue->scratch[slot]);
    }
    for (unsigned i = 0; i < GPU_BATCHES; i++)
        buffer_free(&queue->batches[i].reads);
    atomic_fetch_sub(&queue->gpu->queue_count, 1);
    free(queue);
}
