/* A GPU's memory, and its own queues. */
#include "base/size.h"
#include "device/gpu/driver.h"

/* What a driver needs for itself, for kernels and for the screen comes out of the free memory. */
#define HEADROOM (256 * MIB)

/* Kernels and cuBLAS count in signed 32 bits. */
#define LARGEST_BUFFER (2 * GIB - MIB)

/* Of a parallel read. Copying it takes a few times as long as waking a thread does. */
#define LEAST_READ_PART (2 * MIB)

uint64_t gpu_memory_cap(uint64_t free_memory, uint64_t limit)
{
    uint64_t usable = free_memory - size_min(HEADROOM, free_memory / 2);

    return limit ? size_min(limit, usable) : usable;
}

int gpu_open(struct device *device, struct gpu *gpu)
{
    device->state = gpu;
    device->queues = (unsigned)size_min(pool_threads(device->host.pool), GPU_MAX_QUEUES);
    gpu->device = device;
    gpu->cap = gpu_memory_cap(gpu->free_memory, device->memory_cap);
    gpu->largest_buffer =
        size_round_down(size_min(gpu->largest_buffer, LARGEST_BUFFER), GPU_ALIGNMENT);
    for (unsigned i = 0; i < device->queues; i++) {
        gpu->queues[i] = gpu_queue_new(device);
        if (!gpu->queues[i])
            return -1;
    }
    return 0;
}

void gpu_close(struct gpu *gpu)
{
    for (unsigned i = 0; i < GPU_MAX_QUEUES; i++)
        gpu_queue_free(gpu->queues[i]);
}

size_t gpu_largest_buffer(const struct device *device)
{
    const struct gpu *gpu = device->state;

    return gpu->largest_buffer;
}

void gpu_expect_products(struct device *device)
{
    struct gpu *gpu = device->state;

    if (gpu->driver->multiply_allocates)
        gpu->set_aside = gpu_product_memory(gpu);
}

/* Adds to a count of bytes, if it then stays within the limit. */
static int reserve(_Atomic uint64_t *count, size_t size, uint64_t limit)
{
    if (atomic_fetch_add(count, size) + size <= limit)
        return 0;
    atomic_fetch_sub(count, size);
    error_set(ERROR_DEVICE_MEMORY, "found no room for %zu bytes under the cap on GPU memory", size);
    return -1;
}

struct gpu_buffer *gpu_allocate(struct gpu *gpu, size_t size, bool forced)
{
    size_t held = gpu_held_size(size);

    if (size > gpu->largest_buffer) {
        error_set(ERROR_DEVICE_MEMORY, "found a need for %zu bytes at once, expected at most %zu",
                  size, gpu->largest_buffer);
        return NULL;
    }
    if (reserve(&gpu->allocated, held, forced ? UINT64_MAX : gpu->cap - gpu->set_aside) < 0)
        return NULL;

    struct gpu_buffer *buffer = gpu->driver->buffer_new(gpu, held);
    if (buffer)
        *buffer = (struct gpu_buffer){gpu, size};
    else
        atomic_fetch_sub(&gpu->allocated, held);
    return buffer;
}

void gpu_deallocate(struct gpu_buffer *buffer)
{
    atomic_fetch_sub(&buffer->gpu->allocated, gpu_held_size(buffer->size));
    buffer->gpu->driver->buffer_free(buffer);
}

struct gpu_buffer *gpu_buffer_new(struct device *device, size_t size)
{
    struct gpu *gpu = device->state;

    if (reserve(&gpu->resident, size, gpu->cap / 2) < 0)
        return NULL;

    struct gpu_buffer *buffer = gpu_allocate(gpu, size, false);
    if (!buffer)
        atomic_fetch_sub(&gpu->resident, size);
    return buffer;
}

void gpu_buffer_free(struct gpu_buffer *buffer)
{
    if (!buffer)
        return;
    atomic_fetch_sub(&buffer->gpu->resident, buffer->size);
    gpu_deallocate(buffer);
}

struct gpu_queue *gpu_queue_of(struct device *device, unsigned queue)
{
    const struct gpu *gpu = device->state;

    return gpu->queues[queue];
}

struct spread {
    struct device *device;
    gpu_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
};

/* The pool may have more threads than the device has queues, so its tasks are the queues. */
static int serve_queue(void *context, size_t queue, unsigned worker)
{
    struct spread *spread = context;
    size_t index;

    (void)worker;
    while ((index = atomic_fetch_add(&spread->next, 1)) < spread->count) {
        if (spread->task(spread->context, index, gpu_queue_of(spread->device, (unsigned)queue)) <
            0) {
            atomic_store(&spread->next, spread->count);
            return -1;
        }
    }
    return 0;
}

int gpu_parallel_for(struct device *device, size_t count, gpu_task *task, void *context)
{
    struct spread spread = {device, task, context, count};

    return pool_run(device->host.pool, size_min(count, device->queues), serve_queue, &spread);
}

struct parallel_read {
    struct gpu_region from;
    unsigned char *data;
    size_t part_size;
};

static int read_part(void *context, size_t index, struct gpu_queue *queue)
{
    const struct parallel_read *read = context;
    size_t offset = index * read->part_size;
    size_t size = size_min(read->part_size, read->from.size - offset);

    gpu_read(queue, gpu_part(read->from, offset, size), read->data + offset);
    return gpu_finish(queue);
}

int gpu_parallel_read(struct gpu_queue *queue, struct gpu_region from, void *data)
{
    struct device *device = from.buffer ? from.buffer->gpu->device : NULL;
    size_t parts = device ? size_min(from.size / LEAST_READ_PART, device->queues) : 0;

    if (parts <= 1) {
        gpu_read(queue, from, data);
        return 0;
    }

    struct parallel_read read = {from, data, size_div_up(from.size, parts)};
    return gpu_finish(queue) < 0 ? -1 : gpu_parallel_for(device, parts, read_part, &read);
}
