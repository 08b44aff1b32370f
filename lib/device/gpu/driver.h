/* What Vulkan and CUDA each provide, for gpu.h to be built on.
 *
 * Failures are ERROR_DEVICE, or ERROR_DEVICE_MEMORY where memory ran out. Any function may be
 * called from any thread, but one thread at a time uses a stream. Arguments have been checked. */
#ifndef DEVICE_GPU_DRIVER_H
#define DEVICE_GPU_DRIVER_H

#include <stdatomic.h>

#include "base/size.h"
#include "device/gpu/gpu.h"

enum {
    GPU_BATCHES = 2,
    GPU_BATCH_COMMANDS = 128, /* at most this many launches and products are in a batch */
};

/* A driver's device has this as its first member, and is the `state` of its struct device. */
struct gpu {
    const struct gpu_driver *driver;
    size_t largest_buffer;
    uint64_t free_memory;

    /* The rest belongs to gpu_open. */
    struct device *device;
    uint64_t cap;
    _Atomic uint64_t set_aside; /* of the cap, by gpu_expect_products */
    _Atomic uint64_t resident;
    _Atomic uint64_t allocated; /* resident buffers and scratch */
    atomic_uint queue_count;
    struct gpu_queue *queues[GPU_MAX_QUEUES];
};

/* Runs commands in order, each seeing what the last wrote. They are gathered in one batch after the
 * other. A driver's stream has this as its first member. */
struct gpu_stream {
    struct gpu *gpu;
    unsigned char *staging[GPU_BATCHES]; /* host memory that the device can reach */
};

struct gpu_driver {
    bool starts_at_once; /* commands start as they are given, not when their batch is submitted */
    bool multiply_allocates; /* up to gpu_product_memory */

    /* The size is a multiple of 16. The caller fills in the first member. A buffer is freed only
     * when no command that uses it is unfinished. */
    struct gpu_buffer *(*buffer_new)(struct gpu *gpu, size_t size);
    void (*buffer_free)(struct gpu_buffer *buffer);

    /* Freeing waits for the stream, whatever state it is in. */
    struct gpu_stream *(*stream_new)(struct gpu *gpu, size_t staging_size);
    void (*stream_free)(struct gpu_stream *stream);

    /* A batch is begun, given commands, submitted, and waited for before it is begun again. Even
     * one whose command failed is submitted, so that its memory is known to be free. Commands may
     * start before they are submitted. After the wait the host sees what was downloaded. */
    int (*begin)(struct gpu_stream *stream, unsigned batch);
    int (*submit)(struct gpu_stream *stream, unsigned batch);
    int (*wait)(struct gpu_stream *stream, unsigned batch);

    /* For the batch that was begun last. `place` is an offset in its staging memory. No region is
     * empty but a launch's unused ones, which have no buffer. */
    int (*upload)(struct gpu_stream *stream, struct gpu_region to, size_t place);
    int (*download)(struct gpu_stream *stream, struct gpu_region from, size_t place);
    int (*zero)(struct gpu_stream *stream, struct gpu_region region);
    int (*launch)(struct gpu_stream *stream, const struct gpu_launch *launch);
    int (*multiply)(struct gpu_stream *stream, const struct gpu_product *product);
};

/* The bytes that a buffer of this size holds, and that a kernel may use of a region. */
static inline size_t gpu_held_size(size_t size)
{
    return size_round_up(size_max(size, 1), 16);
}

/* For all queues together. */
static inline uint64_t gpu_product_memory(const struct gpu *gpu)
{
    return gpu->cap / 8;
}

/* For a backend's `open`, with the first three members of `gpu` set; and for its `close`, before
 * the driver's device is destroyed. The second is also called if the first fails. */
MUST_CHECK int gpu_open(struct device *device, struct gpu *gpu);
void gpu_close(struct gpu *gpu);

/* For queue.c. Unless it is `forced`, a buffer that would exceed the cap is refused. */
MUST_CHECK struct gpu_buffer *gpu_allocate(struct gpu *gpu, size_t size, bool forced);
void gpu_deallocate(struct gpu_buffer *buffer);

#endif
