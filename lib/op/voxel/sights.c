#include "op/voxel/sights.h"

#include "base/size.h"

enum {
    SPAN_SLOT,
    VALUE_SLOT
};

#define SPAN_WORD(member) (offsetof(struct row_span, member) / sizeof(uint32_t))
_Static_assert(sizeof(struct row_span) == SIGHT_SPAN_WORDS * sizeof(uint32_t) &&
                   SPAN_WORD(row) == SIGHT_SPAN_ROW && SPAN_WORD(begin) == SIGHT_SPAN_BEGIN &&
                   SPAN_WORD(first) == SIGHT_SPAN_FIRST,
               "kernels read spans as they are");

static struct gpu_region send(struct gpu_queue *queue, unsigned slot, const void *data, size_t size)
{
    struct gpu_region there = gpu_scratch(queue, slot, size);

    gpu_write(queue, there, data);
    return there;
}

static int attempt(void *context, struct gpu_queue *queue, size_t room)
{
    const struct pixel_work *work = context;
    struct gpu_launch launch = work->launch;
    size_t most = room / (sizeof(struct row_span) + sizeof(float));

    gpu_zero(queue, work->output);
    for (size_t first = work->first; first < work->end; first += launch.threads) {
        launch.threads = size_min(most, work->end - first);

        const struct row_span *span = spans_of_value(work->image, first);
        const struct row_span *last = spans_of_value(work->image, first + launch.threads - 1);
        *work->pixels = (sight_pixels){(uint)(last - span + 1), (uint)first};
        launch.regions[0] = send(queue, SPAN_SLOT, span, work->pixels->spans * sizeof *span);
        launch.regions[1] = send(queue, VALUE_SLOT, spans_values(work->image) + first,
                                 launch.threads * sizeof(float));
        gpu_launch(queue, &launch);
    }
    return 0;
}

int sights_run(struct gpu_queue *queue, struct pixel_work *work)
{
    return gpu_in_tiles(queue, attempt, work);
}

/* Asks for more than is wanted, as the next job may want that, and then for less and less. */
static void grow(struct sight_store *store, struct device *device, size_t wanted, size_t share)
{
    size_t size = size_min(wanted + wanted / 2, gpu_largest_buffer(device));

    gpu_buffer_free(store->buffer);
    store->buffer = gpu_buffer_new(device, size);
    while (!store->buffer && (size -= size / 4) > share)
        store->buffer = gpu_buffer_new(device, size);
    store->is_full = size < wanted;
}

struct gpu_region sight_store_get(struct sight_store *store, struct device *device,
                                  struct gpu_queue *queue, unsigned slot, size_t wanted,
                                  size_t share)
{
    if (wanted > size_max(share, store->buffer ? store->buffer->size : 0) && !store->is_full)
        grow(store, device, wanted, share);
    if (store->buffer && store->buffer->size >= share)
        return gpu_part(gpu_whole(store->buffer), 0, size_min(wanted, store->buffer->size));
    return gpu_scratch(queue, slot, size_min(wanted, share));
}
