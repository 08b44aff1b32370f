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
    struct buffer tiles;   /* with a further row and column, for corners on the image's edges */
    struct buffer tables;  /* the first is all zero, and stands for every empty tile */
    struct buffer lines;   /* the rows of the tables; the first is all zero */
    struct buffer counts;  /* for each tile, how many above and left of it have a table */
    struct buffer patches; /* the bounds of what each of those holds, in the tiles' order */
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

/* Whether the tiles that an area touches hold anything. It reads no table. */
bool area_sums_is_near(const struct area_sums *sums, const struct area *area);

/* Lists, for each of those tiles that holds anything, the bounds of that. Returns their count, and
 * lists none if that is above `most`. */
size_t area_sums_patches(const struct area_sums *sums, const struct area *area,
                         const struct area **patches, size_t most);

/* Whether the total is above 0. Among specks of noise it reads no table. */
bool area_sums_any(const struct area_sums *sums, const struct area *area);

void area_sums_free(struct area_sums *sums);

#endif
