/* What operations see of a GPU, whichever driver runs it: buffers, and queues of commands.
 *
 * A queue carries out its commands in order. They return nothing: after one fails the rest are
 * dropped, and gpu_finish reports it. Data passes through the queue's staging memory in batches, so
 * the host fills or empties one batch while the device works on the other. Queues run side by side.
 * What one has finished, all others see. One thread at a time may use a queue. */
#ifndef DEVICE_GPU_GPU_H
#define DEVICE_GPU_GPU_H

#include "base/dtype.h"
#include "device/backend.h"

enum {
    GPU_ALIGNMENT = 256, /* of the offset of a region that a kernel or a product is given */
    GPU_STRIDE_UNIT = 16,
    GPU_MAX_REGIONS = 8,
    GPU_MAX_ARGUMENTS = 120, /* bytes */
    GPU_MAX_QUEUES = 8,      /* of a device's own */
    GPU_SCRATCH_SLOTS = 12,
};

/* A driver's buffer has this as its first member. */
struct gpu_buffer {
    struct gpu *gpu;
    size_t size;
};

/* In bytes. Memory is held in whole multiples of 16, and a kernel may use the region's size rounded
 * up to that. A region without a buffer is what a failed gpu_scratch gives. */
struct gpu_region {
    struct gpu_buffer *buffer;
    size_t offset;
    size_t size;
};

static inline struct gpu_region gpu_whole(struct gpu_buffer *buffer)
{
    return (struct gpu_region){buffer, 0, buffer->size};
}

static inline struct gpu_region gpu_part(struct gpu_region whole, size_t offset, size_t size)
{
    return (struct gpu_region){whole.buffer, whole.offset + offset, size};
}

struct gpu_queue;

/* The most that may be allocated on a card with so much free. A `limit` of 0 is none. */
uint64_t gpu_memory_cap(uint64_t free_memory, uint64_t limit);

/* Memory that outlasts a job, with undefined contents. All such buffers together get at most half
 * of the cap. Beyond that, or beyond gpu_largest_buffer, this fails with ERROR_DEVICE_MEMORY, and
 * the operation should send that data with each job instead. Safe from any thread. */
MUST_CHECK struct gpu_buffer *gpu_buffer_new(struct device *device, size_t size);
void gpu_buffer_free(struct gpu_buffer *buffer);

/* Below 2 GiB, so kernels count bytes in 32 bits. */
size_t gpu_largest_buffer(const struct device *device);

/* One of the device's own, below device->queues. It takes no memory until it is used. */
struct gpu_queue *gpu_queue_of(struct device *device, unsigned queue);

/* A further queue, for a plan that wants one to itself. */
MUST_CHECK struct gpu_queue *gpu_queue_new(struct device *device);
void gpu_queue_free(struct gpu_queue *queue);

/* Memory for one job, which the queue keeps for the next. Asking a slot for more than it has loses
 * what it held, and makes earlier regions of that slot invalid. */
struct gpu_region gpu_scratch(struct gpu_queue *queue, unsigned slot, size_t size);

/* Copies `data` at once. Offsets and sizes may be odd. */
void gpu_write(struct gpu_queue *queue, struct gpu_region to, const void *data);

/* `data` is filled some time before gpu_finish returns. */
void gpu_read(struct gpu_queue *queue, struct gpu_region from, void *data);

/* The same for `rows` equal rows that are packed on the device, and `stride` bytes apart here. */
void gpu_write_rows(struct gpu_queue *queue, struct gpu_region to, const void *data, size_t rows,
                    size_t stride);
void gpu_read_rows(struct gpu_queue *queue, struct gpu_region from, void *data, size_t rows,
                   size_t stride);

/* The offset is a multiple of 4, and the size is rounded up to one. */
void gpu_zero(struct gpu_queue *queue, struct gpu_region region);

/* Runs the GPU kernel of this name once for each index below `threads`. */
struct gpu_launch {
    const char *kernel;
    size_t threads; /* below 2^31; may be 0 */
    const void *arguments;
    size_t arguments_size;
    struct gpu_region regions[GPU_MAX_REGIONS]; /* those not given, or empty, must not be used */

    /* How often a thread's main loop runs, if that differs among the kernel's launches. A driver
     * predicts the time by it, and cuts a long launch into parts. */
    size_t steps;
};

void gpu_launch(struct gpu_queue *queue, const struct gpu_launch *launch);

/* A matrix in C order. A transposed one is stored with its axes swapped. */
struct gpu_matrix {
    struct gpu_region region;
    enum dtype dtype;
    size_t stride; /* in elements: a multiple of GPU_STRIDE_UNIT, with each row padded by zeros */
    bool transposed;
};

/* C = A B, or C += A B. The types are f32, f16 or bf16 (A and B alike) into f32; f64 into f64; or
 * u8 and i8 in any mix into i32. C is never transposed, and its stride is `columns`. */
struct gpu_product {
    struct gpu_matrix a;
    struct gpu_matrix b;
    struct gpu_matrix c;
    size_t rows;
    size_t depth; /* at most GEMM_SPAN */
    size_t columns;
    bool accumulate;
    bool reduced; /* f32 may be rounded to TF32 */
};

void gpu_multiply(struct gpu_queue *queue, const struct gpu_product *product);

/* Sets aside the part of the cap that the driver needs for products. */
void gpu_expect_products(struct device *device);

/* Waits for all commands. Whether it fails or not, the queue is then empty and ready for more. */
MUST_CHECK int gpu_finish(struct gpu_queue *queue);

/* Calls `attempt`, which cuts its work into tiles whose scratch comes to at most `room` bytes, and
 * then finishes the queue. No room exceeds gpu_largest_buffer. While either fails for lack of
 * memory, this frees the scratch, halves the room permanently, and calls it again. Where even the
 * least tile exceeds the room, `attempt` should go on with that tile. */
typedef int gpu_attempt(void *context, struct gpu_queue *queue, size_t room);
MUST_CHECK int gpu_in_tiles(struct gpu_queue *queue, gpu_attempt *attempt, void *context);

/* For work that has the whole device: runs tasks side by side on the device's own queues. */
typedef int gpu_task(void *context, size_t index, struct gpu_queue *queue);
MUST_CHECK int gpu_parallel_for(struct device *device, size_t count, gpu_task *task, void *context);

/* For such work too: as gpu_read, but a large region is fetched at once on all queues, since one
 * thread copies at a fraction of the bus's rate. That finishes `queue` first. */
MUST_CHECK int gpu_parallel_read(struct gpu_queue *queue, struct gpu_region from, void *data);

#endif
