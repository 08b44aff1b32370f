/* The position and the velocity of an object at one of its noisy samples, by local polynomial
 * regression.
 *
 * Polynomials of degree 1 to 3 are fitted to windows that reach various distances to each side.
 * The result is their mean, weighted by a score like Mallows's Cp and by precision. So a smooth
 * path gets a wide window, and a sample next to a bounce gets one that ends there. The noise is
 * estimated from the samples, so nothing has a unit. */
#ifndef OP_LOCAL_FIT_H
#define OP_LOCAL_FIT_H

#include <stddef.h>

#include "base/vector.h"

enum {
    LOCAL_FIT_REACH = 32 /* frames: samples that are farther away have no effect */
};

/* Set the first three. */
struct fit_sample {
    double frame;
    double time;
    struct vector position;
    double roughness;
};

/* Frames and times rise. */
struct fit_series {
    struct fit_sample *samples;
    size_t count;
    unsigned dimensions;
};

void local_fit_prepare(const struct fit_series *series);

/* A sample with no other within reach keeps its position, and has a velocity of NaN. */
void local_fit(const struct fit_series *series, size_t index, struct vector *position,
               struct vector *velocity);

#endif
