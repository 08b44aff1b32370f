/* Changes of brightness that cover most of an image: flicker, clouds, automatic exposure. */
#ifndef OP_MOTION_EXPOSURE_H
#define OP_MOTION_EXPOSURE_H

#include "kernels/motion/motion.h"
#include "op/motion/luma.h"

enum {
    BRIGHTNESS_SPOTS_A_SIDE = 16,
    BRIGHTNESS_SPOTS = BRIGHTNESS_SPOTS_A_SIDE * BRIGHTNESS_SPOTS_A_SIDE
};

/* A sample of an image. */
struct brightness {
    size_t count;
    float spots[BRIGHTNESS_SPOTS]; /* the means of a few pixels; not finite where masked */

    /* What one level of an 8-bit scale comes to. Where the format does not say how much of its type
     * it uses, the contrast of the image does. */
    double level;
};

/* `mask` is a byte a pixel, or NULL. */
void brightness_measure(struct brightness *brightness, const struct luma *image,
                        const uint8_t *mask);

/* The correction that gives `other` the exposure of `now`; none if it would change too little. */
struct motion_exposure exposure_between(const struct brightness *now,
                                        const struct brightness *other, enum dtype dtype);

#endif
