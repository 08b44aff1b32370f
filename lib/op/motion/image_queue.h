/* A camera's motion images, in order, while they wait for those of other cameras. */
#ifndef OP_MOTION_IMAGE_QUEUE_H
#define OP_MOTION_IMAGE_QUEUE_H

#include "op/motion/motion_image.h"
#include "stream/spill.h"

enum {
    IMAGE_QUEUE_PAST = 2
};

/* Set the first two, and leave the rest zero. */
struct image_queue {
    struct spill *spill; /* borrowed */
    size_t in_memory;    /* how many may wait there; further ones go to the spill */

    /* Those that left it last, the newest first. Check `past_count`. */
    struct motion_image past[IMAGE_QUEUE_PAST];
    size_t past_count;

    struct buffer waiting;
    size_t gone; /* from its front */
};

/* The oldest, or NULL. It lasts until the queue changes. */
struct motion_image *image_queue_front(const struct image_queue *queue);

/* Takes what `image` holds, and leaves it empty. */
MUST_CHECK int image_queue_push(struct image_queue *queue, struct motion_image *image);

/* Moves the oldest to `past`. The memory that this frees replaces that of `spare`. */
MUST_CHECK int image_queue_pop(struct image_queue *queue, struct motion_image *spare);

void image_queue_free(struct image_queue *queue);

#endif
