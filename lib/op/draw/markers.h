/* Draws objects over an image: a ring around each, and a number and a trail for a track. */
#ifndef OP_MARKERS_H
#define OP_MARKERS_H

#include "camera/camera.h"
#include "op/draw/canvas.h"
#include "op/draw/points.h"

/* How the positions of a table become pixels of an image. */
struct projection {
    const struct camera *camera; /* fitted to the image; NULL if positions are pixels already */
    struct framing framing;      /* for those: they refer to the whole frame */
};

/* `traces` holds struct trace. Returns how many objects are present and within the image. */
size_t markers_draw(const struct canvas *canvas, const struct projection *projection,
                    const struct buffer *traces);

#endif
