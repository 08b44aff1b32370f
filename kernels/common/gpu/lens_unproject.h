/* From a pixel to its normalised place, by the steps of kernels/common/unproject.c. */
#ifndef KERNELS_COMMON_GPU_LENS_UNPROJECT_H
#define KERNELS_COMMON_GPU_LENS_UNPROJECT_H

#include "kernels/common/gpu/lens_project.h"

#define OPTICS_NEWTON_LEAST 3U
#define OPTICS_NEWTON_MOST 12U
#define OPTICS_SECANTS 60U
#define OPTICS_REFINEMENTS 12U

/* A step of Newton's method towards the place that a pinhole bends to `wanted`. */
FUNCTION real2 optics_newton_step(optics lens, real2 wanted, real2 place)
{
    real3 k = lens.above;
    real3 l = lens.below;
    real2 p = lens.tangential;
    double x = place.x;
    double y = place.y;
    double r2 = x * x + y * y;
    double share = real_divide(1.0, optics_cubic(l, r2));
    double scale = optics_cubic(k, r2) * share;
    double slope = 2.0 * share *
                   (k.x + r2 * (2.0 * k.y + r2 * 3.0 * k.z) -
                    scale * (l.x + r2 * (2.0 * l.y + r2 * 3.0 * l.z)));
    real2 got = optics_bend(lens, place, scale);
    real2 miss = real2_of(wanted.x - got.x, wanted.y - got.y);
    double xx = scale + slope * x * x + 2.0 * p.x * y + 6.0 * p.y * x;
    double yy = scale + slope * y * y + 2.0 * p.y * x + 6.0 * p.x * y;
    double xy = slope * x * y + 2.0 * p.x * x + 2.0 * p.y * y;
    double spread = real_divide(1.0, xx * yy - xy * xy);

    return real2_of(x + (yy * miss.x - xy * miss.y) * spread,
                    y + (xx * miss.y - xy * miss.x) * spread);
}

FUNCTION optics_spot optics_undo_quickly(optics lens, real2 bent)
{
    optics_spot place;

    place.at = bent;
    place.exists = false;
    for (uint steps = 1U; steps <= OPTICS_NEWTON_MOST && !place.exists; steps++) {
        real2 last = place.at;

        place.at = optics_newton_step(lens, bent, last);
        if (steps < OPTICS_NEWTON_LEAST)
            continue;
        if (!optics_reaches(lens, place.at))
            break;
        place.exists =
            double_abs(place.at.x - last.x) + double_abs(place.at.y - last.y) < DOUBLE(1e-7);
    }
    return place;
}

/* Undoes the radial part alone: by secants, or by halving where those would leave the bracket. */
FUNCTION real2 optics_unbend(optics lens, real2 bent)
{
    double wanted = real_hypotenuse(bent);
    double low = 0.0;
    double high = lens.reach;
    double radius = real_min(wanted, high);
    double last = 0.0;
    double last_excess = -wanted;

    if (wanted == 0.0)
        return bent;
    for (uint i = 0U; i < OPTICS_SECANTS; i++) {
        double excess = optics_bent_radius(lens, radius) - wanted;
        double next = radius - excess * (radius - last) / (excess - last_excess);

        high = excess > 0.0 ? radius : high;
        low = excess > 0.0 ? low : radius;
        if (double_abs(excess) <= DOUBLE(1e-12) * wanted || low >= high)
            break;
        last = radius;
        last_excess = excess;
        radius = next > low && next < high ? next : (low + high) * 0.5;
    }
    return real2_of(real_divide(bent.x * radius, wanted), real_divide(bent.y * radius, wanted));
}

/* What a move among the pixels is before the focal lengths. */
FUNCTION real2 optics_normalise(optics lens, real2 move)
{
    double y = real_divide(move.y, lens.focal.y);

    return real2_of(real_divide(move.x - lens.skew * y, lens.focal.x), y);
}

/* Newton's method may leap the fold of a strong lens, which this cannot. The tangential part is
 * small, so aiming off by the last miss converges. */
FUNCTION optics_spot optics_undo_slowly(optics lens, real2 pixel, real2 bent)
{
    real2 aim = bent;
    optics_spot place;

    place.exists = false;
    for (uint i = 0U; i < OPTICS_REFINEMENTS && !place.exists; i++) {
        place.at = optics_unbend(lens, aim);

        real2 got = optics_pixel(lens, place.at);
        real2 miss = real2_of(pixel.x - got.x, pixel.y - got.y);
        real2 correction = optics_normalise(lens, miss);
        place.exists = double_abs(miss.x) + double_abs(miss.y) < DOUBLE(1e-4);
        aim = real2_of(aim.x + correction.x, aim.y + correction.y);
    }
    return place;
}

FUNCTION optics_spot optics_undo(optics lens, real2 pixel)
{
    real2 bent = optics_normalise(lens, real2_of(pixel.x - lens.center.x, pixel.y - lens.center.y));
    optics_spot place;

    place.at = bent;
    place.exists = lens.model == SIGHT_PLAIN;
    if (lens.model == SIGHT_PINHOLE)
        place = optics_undo_quickly(lens, bent);
    if (!place.exists)
        place = optics_undo_slowly(lens, pixel, bent);
    return place;
}

#endif
