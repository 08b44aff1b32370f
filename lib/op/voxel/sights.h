/* Sends the pixels of views to a GPU. kernels/voxel/gpu/sight.h is the other side. */
#ifndef OP_VOXEL_SIGHTS_H
#define OP_VOXEL_SIGHTS_H

#include "device/gpu/gpu.h"
#include "kernels/voxel/gpu/sight.h"
#include "stream/spans.h"

/* A kernel with a thread for each of an image's values from `first` up to `end`. */
struct pixel_work {
    const struct spans *image;
    size_t first;
    size_t end;
    struct gpu_launch launch; /* without its threads and its first two regions */
    sight_pixels *pixels;     /* among its arguments: set for each part that is sent */
    struct gpu_region output; /* is zeroed first */
};

/* Sends the pixels, runs the kernel and finishes the queue. */
MUST_CHECK int sights_run(struct gpu_queue *queue, struct pixel_work *work);

/* Memory for what is made of a job's pixels. All of it is read for every tile, so it is best kept
 * whole. All zero is empty. */
struct sight_store {
    struct gpu_buffer *buffer;
    bool is_full; /* the device has refused more */
};

/* As much of `wanted` as can be had, which is at least `share`: a slot of the queue's scratch has
 * up to that, and a lasting buffer more. The queue must have been finished. */
struct gpu_region sight_store_get(struct sight_store *store, struct device *device,
                                  struct gpu_queue *queue, unsigned slot, size_t wanted,
                                  size_t share);

#endif
