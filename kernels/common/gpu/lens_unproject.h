/* From a pixel to its normalised, undistorted coordinates. Only the processor does this. */
#ifndef KERNELS_COMMON_GPU_LENS_UNPROJECT_H
#define KERNELS_COMMON_GPU_LENS_UNPROJECT_H

#include "kernels/common/gpu/lens_project.h"

#define LENS_NEWTON_MIN_STEPS 3U /* enough for most of the image of an ordinary lens */
#define LENS_NEWTON_MAX_STEPS 12U
#define LENS_NEWTON_TOLERANCE DOUBLE(1e-7) /* the error left is about this step squared */
#define LENS_SECANT_STEPS 60U
#define LENS_REFINEMENTS 12U

STRUCT(lens_estimate)
{
    real2 at;
    double step; /* the length of the last one */
};

FUNCTION lens_estimate lens_estimate_of(real2 at, double last_step)
{
    lens_estimate estimate;

    estimate.at = at;
    estimate.step = last_step;
    return estimate;
}

FUNCTION real2 lens_remove_tilt(TYPE(lens) lens, real2 tilted)
{
    double x = real_divide(tilted.x, lens.sensor[0]);
    double y = real_divide(tilted.y - lens.sensor[1] * x, lens.sensor[2]);

    return lens_perspective(real3_of(x, y, 1.0 - lens.sensor[3] * x - lens.sensor[4] * y));
}

/* The inverse of lens_apply_matrix. */
FUNCTION real2 lens_remove_matrix(TYPE(lens) lens, real2 pixel)
{
    double y = real_divide(pixel.y - lens.center[1], lens.focal[1]);
    real2 point = real2_of(real_divide(pixel.x - lens.center[0] - lens.skew * y, lens.focal[0]), y);

    if (lens.extended)
        point = lens_remove_tilt(lens, point);
    return point;
}

/* A step of Newton's method towards the point that a pinhole distorts to `target`. */
FUNCTION lens_estimate lens_newton_step(TYPE(lens) lens, real2 target, real2 point)
{
    double p1 = lens.tangential[0];
    double p2 = lens.tangential[1];
    double x = point.x;
    double y = point.y;
    double r2 = real2_squared_length(point);
    double inverse = real_divide(1.0, lens_denominator(lens, r2));
    double factor = lens_numerator(lens, r2) * inverse;
    real2 distorted = lens_distort(lens, point, factor);
    real2 error = real2_of(target.x - distorted.x, target.y - distorted.y);

    /* The Jacobian of lens_distort, which is symmetric but for the thin prism. */
    double upper = lens.radial[0] + r2 * (2.0 * lens.radial[1] + r2 * 3.0 * lens.radial[2]);
    double lower = lens.radial[3] + r2 * (2.0 * lens.radial[4] + r2 * 3.0 * lens.radial[5]);
    double slope = 2.0 * inverse * (upper - factor * lower);
    double xx = factor + slope * x * x + 2.0 * p1 * y + 6.0 * p2 * x;
    double yy = factor + slope * y * y + 2.0 * p2 * x + 6.0 * p1 * y;
    double xy = slope * x * y + 2.0 * p1 * x + 2.0 * p2 * y;
    double yx = xy;
    if (lens.extended) {
        double slope_x = 2.0 * lens.prism[0] + 4.0 * r2 * lens.prism[1];
        double slope_y = 2.0 * lens.prism[2] + 4.0 * r2 * lens.prism[3];

        xx += slope_x * x;
        xy += slope_x * y;
        yx += slope_y * x;
        yy += slope_y * y;
    }

    double inverse_determinant = real_divide(1.0, xx * yy - xy * yx);
    real2 next = real2_of(x + (yy * error.x - xy * error.y) * inverse_determinant,
                          y + (xx * error.y - yx * error.x) * inverse_determinant);
    return lens_estimate_of(next, double_abs(next.x - x) + double_abs(next.y - y));
}

FUNCTION bool lens_has_converged(TYPE(lens) lens, lens_estimate estimate)
{
    return estimate.step < LENS_NEWTON_TOLERANCE && lens_covers(lens, estimate.at);
}

/* Continues Newton's method, of which `steps` steps have led to `estimate`. */
FUNCTION lens_point lens_newton(TYPE(lens) lens, real2 target, lens_estimate estimate, uint steps)
{
    lens_point point;

    for (; steps < LENS_NEWTON_MAX_STEPS; steps++) {
        if (steps >= LENS_NEWTON_MIN_STEPS &&
            (estimate.step < LENS_NEWTON_TOLERANCE || !lens_covers(lens, estimate.at)))
            break;
        estimate = lens_newton_step(lens, target, estimate.at);
    }
    point.at = estimate.at;
    point.valid = lens_has_converged(lens, estimate);
    return point;
}

/* Inverts the radial part alone: by secants, or by bisection where those leave the bracket. */
FUNCTION real2 lens_undistort_radially(TYPE(lens) lens, real2 distorted)
{
    double target = real2_length(distorted);
    double low = 0.0;
    double high = lens.reach;
    double radius = real_min(target, high);
    double last = 0.0;
    double last_excess = -target;

    if (!(target > 0.0))
        return real2_of(0.0, 0.0);
    for (uint i = 0U; i < LENS_SECANT_STEPS; i++) {
        double excess = lens_distort_radius(lens, radius) - target;
        double next = radius - excess * (radius - last) / (excess - last_excess);

        high = excess > 0.0 ? radius : high;
        low = excess > 0.0 ? low : radius;
        if (double_abs(excess) <= DOUBLE(1e-12) * target || low >= high)
            break;
        last = radius;
        last_excess = excess;
        radius = next > low && next < high ? next : (low + high) * 0.5;
    }
    return real2_of(real_divide(distorted.x * radius, target),
                    real_divide(distorted.y * radius, target));
}

/* Slower than Newton's method, but it takes any lens and never leaves the valid radius. The
 * other parts are small, so correcting the target by the last error converges. */
FUNCTION lens_point lens_unproject_bracketed(TYPE(lens) lens, real2 pixel)
{
    real2 wanted = lens_remove_matrix(lens, pixel);
    real2 target = wanted;
    lens_point point;

    point.valid = false;
    for (uint i = 0U; i < LENS_REFINEMENTS; i++) {
        point.at = lens_undistort_radially(lens, target);

        real2 projected = lens_pixel(lens, point.at);
        real2 error = real2_of(pixel.x - projected.x, pixel.y - projected.y);
        point.valid = double_abs(error.x) + double_abs(error.y) < DOUBLE(1e-4);
        if (point.valid)
            break;

        real2 reached = lens_remove_matrix(lens, projected);
        target = real2_of(target.x + (wanted.x - reached.x), target.y + (wanted.y - reached.y));
    }
    return point;
}

/* The point that the lens distorts to `target`. For a pinhole, the caller may have taken the first
 * `steps` of Newton's method. Otherwise `steps` is 0 and the estimate is the target. */
FUNCTION lens_point lens_undistort(TYPE(lens) lens, real2 target, lens_estimate estimate,
                                   uint steps)
{
    lens_point point;

    point.at = target;
    point.valid = !lens.distorts;
    if (lens.distorts && !lens.fisheye)
        point = lens_newton(lens, target, estimate, steps);
    if (!point.valid)
        point = lens_unproject_bracketed(lens, lens_apply_matrix(lens, target));
    return point;
}

#endif
