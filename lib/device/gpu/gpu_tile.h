/* Cutting a job into tiles that fit the room of a queue, and sending their data. */
#ifndef DEVICE_GPU_GPU_TILE_H
#define DEVICE_GPU_GPU_TILE_H

#include "base/buffer.h"
#include "base/size.h"
#include "device/gpu/gpu.h"
#include "kernels/common/span.h"

/* This many bytes take about half a millisecond over PCIe, which hides what a round trip costs. */
#define GPU_JOB_SIZE (8 * MIB)

enum {
    GPU_TILE_EXTENTS = 6,
    GPU_TILE_PARTS = 10,
    GPU_LONGEST_EXTENT = 1 << 20,
};

struct gpu_tile {
    size_t extents[GPU_TILE_EXTENTS]; /* what they measure is up to the operation */
    size_t units[GPU_TILE_EXTENTS];   /* an extent is cut at multiples of this power of 2, if set */
    size_t eager; /* if set, only so many of the first extents are cut while any of them can be */
    struct gpu_region parts[GPU_TILE_PARTS];
};

/* Sets the bytes of each part that a tile with these extents has. */
typedef void gpu_tile_sizes(const void *context, const size_t *extents, size_t *sizes);

/* Takes the extents of the whole job, and halves the longest until the parts fit the room together
 * or nothing can be cut. Then it makes the parts of the queue's scratch. */
void gpu_tile_fit(struct gpu_tile *tile, struct gpu_queue *queue, size_t room,
                  gpu_tile_sizes *sizes_of, const void *context);

/* Moves `part` to the next `most` of `whole`, or to the first if it is empty. After the last it is
 * empty again, and this returns false. */
static inline bool gpu_next_part(struct span *part, struct span whole, size_t most)
{
    part->first = part->count > 0 ? part->first + part->count : whole.first;
    part->count = size_min(most, whole.first + whole.count - part->first);
    return part->count > 0;
}

static inline struct gpu_region gpu_after(struct gpu_region whole, size_t offset)
{
    return gpu_part(whole, offset, whole.size - offset);
}

/* Some pixels of a plane in the host's memory. On the device they are packed. */
struct gpu_window {
    struct span rows;
    struct span columns;
    size_t width; /* of the plane */
    size_t pixel_size;
};

/* To and from the start of a region. */
void gpu_write_window(struct gpu_queue *queue, struct gpu_region to, const void *plane,
                      struct gpu_window window);
void gpu_read_window(struct gpu_queue *queue, struct gpu_region from, void *plane,
                     struct gpu_window window);

/* Lines of elements in the host's memory. */
struct gpu_lines {
    const void *data;
    enum dtype dtype;
    size_t stride; /* in elements */
    size_t count;
    size_t length;
};

/* Writes them to the start of `to` as `dtype`, each filled up with zeros to `pitch` elements. Keep
 * `packed` for the next call. Fails only for lack of the host's memory. */
MUST_CHECK int gpu_write_lines(struct gpu_queue *queue, struct gpu_region to, enum dtype dtype,
                               size_t pitch, struct gpu_lines lines, enum isa isa,
                               struct buffer *packed);

#endif
