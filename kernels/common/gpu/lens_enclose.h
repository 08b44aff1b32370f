/* The formulas of lens_project.h in interval arithmetic: bounds on the pixels of a box. */
#ifndef KERNELS_COMMON_GPU_LENS_ENCLOSE_H
#define KERNELS_COMMON_GPU_LENS_ENCLOSE_H

#include "kernels/common/gpu/interval.h"
#include "kernels/common/gpu/lens_project.h"

/* In pixels: far more than the rounding error of doubles, and far less than would slow a search. */
#define LENS_ENCLOSURE_MARGIN REAL(0.01)

/* In the world, along its axes. */
STRUCT(lens_box)
{
    real3 low;
    real3 high;
};

/* Normalised coordinates, or pixels. A flag that is true is certain. */
STRUCT(lens_enclosure)
{
    interval x;
    interval y;
    bool none_valid; /* then x and y mean nothing */
    bool all_valid;
};

FUNCTION real3 lens_box_corner(lens_box box, uint corner)
{
    return real3_of((corner & 1U) != 0U ? box.high.x : box.low.x,
                    (corner & 2U) != 0U ? box.high.y : box.low.y,
                    (corner & 4U) != 0U ? box.high.z : box.low.z);
}

/* Of side / depth, for a box that crosses the camera's plane. Its corners do not bound that. */
FUNCTION interval lens_enclose_across_plane(interval side, interval depth)
{
    return interval_of(side.low > 0.0F ? real_divide(side.low, depth.high) : -REAL_HUGE,
                       side.high < 0.0F ? real_divide(side.high, depth.high) : REAL_HUGE);
}

/* Of the part of the box that is in front of the camera. */
FUNCTION lens_enclosure lens_enclose_perspective(TYPE(pose) pose, lens_box box)
{
    interval right = interval_empty();
    interval down = right;
    interval depth = right;
    lens_enclosure points;

    points.x = right;
    points.y = right;
    for (uint corner = 0U; corner < 8U; corner++) {
        real3 at = pose_apply(pose, lens_box_corner(box, corner));
        real2 normalised = lens_perspective(at);

        right = interval_with(right, at.x);
        down = interval_with(down, at.y);
        depth = interval_with(depth, at.z);
        points.x = interval_with(points.x, normalised.x);
        points.y = interval_with(points.y, normalised.y);
    }
    if (depth.low <= 0.0F) {
        points.x = lens_enclose_across_plane(right, depth);
        points.y = lens_enclose_across_plane(down, depth);
    }
    points.none_valid = depth.high <= 0.0F;
    points.all_valid = depth.low > REAL(1e-6) * depth.high;
    return points;
}

/* Of first * r^2 + second * r^4. */
FUNCTION interval lens_enclose_prism(interval r2, real1 first, real1 second)
{
    return interval_plus(interval_scaled(r2, first), interval_scaled(interval_squared(r2), second));
}

/* In polar form the radial part needs only its two ends, because it is monotonic. */
FUNCTION interval lens_enclose_radius(TYPE(lens) lens, interval r2)
{
    real1 low = real_min(real_sqrt(r2.low), lens.reach);
    real1 high = real_min(real_sqrt(r2.high), lens.reach);
    interval radius = interval_of(lens_distort_radius(lens, low), lens_distort_radius(lens, high));

#ifdef REAL_IS_F32
    radius.low *= 1.0F - lens_radial_error(lens, low * low);
    radius.high *= 1.0F + lens_radial_error(lens, high * high);
#endif
    return radius;
}

FUNCTION lens_enclosure lens_enclose_distortion(TYPE(lens) lens, lens_enclosure points)
{
    real1 p1 = lens.tangential[0];
    real1 p2 = lens.tangential[1];
    interval x2 = interval_squared(points.x);
    interval y2 = interval_squared(points.y);
    interval r2 = interval_plus(x2, y2);
    interval xy = interval_times(points.x, points.y);
    interval radius = lens_enclose_radius(lens, r2);
    interval shift_x =
        interval_plus(interval_scaled(xy, 2.0F * p1),
                      interval_scaled(interval_plus(r2, interval_scaled(x2, 2.0F)), p2));
    interval shift_y =
        interval_plus(interval_scaled(xy, 2.0F * p2),
                      interval_scaled(interval_plus(r2, interval_scaled(y2, 2.0F)), p1));

    if (lens.extended) {
        shift_x = interval_plus(shift_x, lens_enclose_prism(r2, lens.prism[0], lens.prism[1]));
        shift_y = interval_plus(shift_y, lens_enclose_prism(r2, lens.prism[2], lens.prism[3]));
    }
    points.x = interval_plus(interval_times(radius, interval_cosine(points.x, y2)), shift_x);
    points.y = interval_plus(interval_times(radius, interval_cosine(points.y, x2)), shift_y);
    return points;
}

/* The intervals also hold points beyond the valid radius, whose depth may be 0. Those are left out.
 */
FUNCTION lens_enclosure lens_enclose_tilt(TYPE(lens) lens, lens_enclosure points)
{
    interval rise = interval_plus(interval_scaled(points.x, lens.sensor[3]),
                                  interval_scaled(points.y, lens.sensor[4]));
    interval inverse_depth =
        interval_of(real_divide(1.0F, real_max(1.0F + rise.high, LENS_LEAST_SENSOR_DEPTH)),
                    real_divide(1.0F, real_max(1.0F + rise.low, LENS_LEAST_SENSOR_DEPTH)));
    interval down = interval_plus(interval_scaled(points.x, lens.sensor[1]),
                                  interval_scaled(points.y, lens.sensor[2]));

    points.x = interval_times(interval_scaled(points.x, lens.sensor[0]), inverse_depth);
    points.y = interval_times(down, inverse_depth);
    return points;
}

FUNCTION interval lens_add_center(interval offsets, real1 center)
{
    return interval_of(offsets.low + center - LENS_ENCLOSURE_MARGIN,
                       offsets.high + center + LENS_ENCLOSURE_MARGIN);
}

/* Encloses every valid pixel of a box, even if the box crosses the camera's plane or the edge of
 * the valid radius. */
FUNCTION lens_enclosure lens_enclose_box(TYPE(lens) lens, TYPE(pose) pose, lens_box box)
{
    real1 limit = lens.reach * REAL(1.000000001);
    lens_enclosure found = lens_enclose_perspective(pose, box);
    interval r2 = interval_plus(interval_squared(found.x), interval_squared(found.y));

    found.none_valid = found.none_valid || r2.low > limit * limit;
    found.all_valid = found.all_valid && r2.high < limit * limit * REAL(0.999999);
    if (found.none_valid)
        return found;
    found.x = interval_of(real_max(found.x.low, -limit), real_min(found.x.high, limit));
    found.y = interval_of(real_max(found.y.low, -limit), real_min(found.y.high, limit));
    if (lens.distorts)
        found = lens_enclose_distortion(lens, found);
    if (lens.extended)
        found = lens_enclose_tilt(lens, found);
    found.x =
        interval_plus(interval_scaled(found.x, lens.focal[0]), interval_scaled(found.y, lens.skew));
    found.x = lens_add_center(found.x, lens.center[0]);
    found.y = lens_add_center(interval_scaled(found.y, lens.focal[1]), lens.center[1]);
    return found;
}

#endif
