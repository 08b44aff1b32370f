/* A plan's constants for its kernels, such as weights: rows of words.
 *
 * A table moves to the device when a second job uses it, so a folder of images that all differ in
 * size allocates nothing there. Until then, or always if there is no room, each tile is sent the
 * part that it needs. Jobs on several queues may share a table. */
#ifndef DEVICE_GPU_GPU_TABLE_H
#define DEVICE_GPU_GPU_TABLE_H

#include "device/gpu/gpu_tile.h"

struct gpu_table;

/* Borrows the device. The words are zero, and are to be filled in before the first job. */
MUST_CHECK struct gpu_table *gpu_table_new(struct device *device, size_t rows, size_t columns);
void gpu_table_free(struct gpu_table *table);
uint32_t *gpu_table_row(const struct gpu_table *table, size_t row);

/* A job calls this first, while its queue is empty. */
MUST_CHECK int gpu_table_use(struct gpu_table *table, struct gpu_queue *queue);

/* The bytes of scratch that gpu_table_get needs for a part of this size. It never grows. */
size_t gpu_table_scratch(const struct gpu_table *table, size_t rows, size_t columns);

/* Row i and column k of the part are word start + i * stride + k of the region. */
struct gpu_table_part {
    struct gpu_region region;
    uint32_t start;
    uint32_t stride;
};

/* Gives a part where it lies on the device, or else sends it to `scratch`. */
struct gpu_table_part gpu_table_get(const struct gpu_table *table, struct gpu_queue *queue,
                                    struct gpu_region scratch, struct span rows,
                                    struct span columns);

#endif
