/* Sums over any rectangle of a sparse image, in a few steps.
 *
 * The image is cut into tiles, and only those that hold anything get a summed-area table. Values
 * are held as whole multiples of a power of two, so a sum is exact whatever its order. */
#ifndef OP_VIEWS_AREA_SUMS_H
#define OP_VIEWS_AREA_SUMS_H

#include <stdbool.h>

#include "stream/spans.h"

/* Pixels from `low` up to, but without, `high`, along x and y. Not empty, and within the image.
 */
struct area {
    size_t low[2];
    size_t high[2];
};

/* All zero is ready to be built. */
struct area_sums {
    size_t columns; /* of `tiles` */
    double unit;
    struct buffer tiles;  /* with a further row and column, for the corners on the image's edges */
    struct buffer tables; /* the first is all zero, and stands for every empty tile */
};

/* An image's unit is 2 to this power. Every backend takes it from here, so that all sums agree. */
int area_sums_unit_exponent(const struct spans *image);

/* A value in units, rounded up so that none becomes 0. `scale` is the inverse of the unit. */
static inline uint32_t area_sums_units(float value, double scale)
{
    uint32_t whole = (uint32_t)(value * scale);

    return whole + (whole < value * scale);
}

MUST_CHECK int area_sums_build(struct area_sums *sums, const struct spans *image, size_t height);

/* Its cost does not grow with the area. */
double area_sums_total(const struct area_sums *sums, const struct area *area);

void area_sums_free(struct area_sums *sums);

#endif
