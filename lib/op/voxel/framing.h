/* Where an image lay in its camera's frame, as its tags say. */
#ifndef OP_FRAMING_H
#define OP_FRAMING_H

#include "camera/camera.h"
#include "stream/image.h"

static inline struct framing framing_of(const struct tags *tags, const struct image *image)
{
    double view[] = {(double)image->width, (double)image->height, 0, 0, 1, 1};

    tags_reals(tags, "view", view, COUNT_OF(view));

    struct framing framing = {
        image->width, image->height, {view[0], view[1]}, {view[2], view[3]}, {view[4], view[5]}};
    tags_integers(tags, "orientation", framing.orientation, COUNT_OF(framing.orientation));
    return framing;
}

#endif
