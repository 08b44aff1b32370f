/* The motion in one frame of one camera. */
#ifndef OP_MOTION_IMAGE_H
#define OP_MOTION_IMAGE_H

#include "io/clock.h"
#include "stream/record.h"
#include "stream/runs.h"

/* All zero is ready for use. Fill one again and again: it keeps its memory. */
struct motion_image {
    struct record record; /* [height,width] */
    struct runs runs;
    struct frame_stamp stamp; /* of that frame */
};

static inline struct piece motion_image_piece(const struct motion_image *image)
{
    return runs_piece(&image->runs, shape_product(&image->record.shape, 0),
                      dtype_size(image->record.dtype));
}

static inline void motion_image_free(struct motion_image *image)
{
    record_free(&image->record);
    runs_free(&image->runs);
}

#endif
