/* From the world to pixels. */
#ifndef KERNELS_COMMON_GPU_LENS_PROJECT_H
#define KERNELS_COMMON_GPU_LENS_PROJECT_H

#include "kernels/common/gpu/lens_model.h"
#include "kernels/common/gpu/real.h"

/* A pixel or a normalised point. `valid` is false if the lens gives none. */
STRUCT(lens_point)
{
    real2 at;
    bool valid;
};

FUNCTION real1 pose_coordinate(TYPE(pose) pose, uint axis, real3 world)
{
    UNFUSED real1 coordinate = pose.rotation[axis][0] * world.x + pose.rotation[axis][1] * world.y +
                               pose.rotation[axis][2] * world.z + pose.translation[axis];
    return coordinate;
}

/* A point of the world in the camera's frame. */
FUNCTION real3 pose_apply(TYPE(pose) pose, real3 world)
{
    return real3_of(pose_coordinate(pose, 0U, world), pose_coordinate(pose, 1U, world),
                    pose_coordinate(pose, 2U, world));
}

/* The normalised coordinates of a point in the camera's frame. */
FUNCTION real2 lens_perspective(real3 point)
{
    real1 inverse_depth = real_divide(1.0F, point.z);

    return real2_of(point.x * inverse_depth, point.y * inverse_depth);
}

FUNCTION bool lens_covers(TYPE(lens) lens, real2 point)
{
    return real2_squared_length(point) <= lens.reach * lens.reach;
}

/* The two polynomials of a pinhole's radial factor. */
FUNCTION real1 lens_numerator(TYPE(lens) lens, real1 r2)
{
    return 1.0F + r2 * (lens.radial[0] + r2 * (lens.radial[1] + r2 * lens.radial[2]));
}

FUNCTION real1 lens_denominator(TYPE(lens) lens, real1 r2)
{
    return 1.0F + r2 * (lens.radial[3] + r2 * (lens.radial[4] + r2 * lens.radial[5]));
}

/* The factor by which the lens moves a point outwards. `r2` is the squared radius. */
FUNCTION real1 lens_radial_factor(TYPE(lens) lens, real1 r2)
{
    if (!lens.fisheye)
        return real_divide(lens_numerator(lens, r2), lens_denominator(lens, r2));

    real1 radius = real_sqrt(r2);
    real1 angle = real_atan(radius);
    real1 a2 = angle * angle;
    real1 higher_terms = lens.radial[1] + a2 * (lens.radial[2] + a2 * lens.radial[3]);
    real1 distorted = angle * (1.0F + a2 * (lens.radial[0] + a2 * higher_terms));
    return radius > REAL(1e-8) ? real_divide(distorted, radius) : REAL(1.0);
}

#ifdef REAL_IS_F32
/* A bound on that factor's relative error, which grows where a polynomial's terms cancel. */
FUNCTION float lens_radial_error(TYPE(lens) lens, float r2)
{
    float factor = lens_radial_factor(lens, r2);
    float numerator = lens_numerator(lens, r2);
    float denominator = lens_denominator(lens, r2);

    for (uint i = 0U; i < 6U; i++)
        lens.radial[i] = float_abs(lens.radial[i]);
    if (lens.fisheye)
        return 16.0F * FLOAT_ROUNDING * lens_radial_factor(lens, r2) / float_abs(factor);
    return 4.0F * FLOAT_ROUNDING *
           (lens_numerator(lens, r2) / float_abs(numerator) +
            lens_denominator(lens, r2) / float_abs(denominator));
}
#endif

/* It increases with the radius, up to lens.reach. */
FUNCTION real1 lens_distort_radius(TYPE(lens) lens, real1 radius)
{
    return radius * lens_radial_factor(lens, radius * radius);
}

/* `factor` is the radial factor at the point. */
FUNCTION real2 lens_distort(TYPE(lens) lens, real2 point, real1 factor)
{
    real1 p1 = lens.tangential[0];
    real1 p2 = lens.tangential[1];
    real1 x = point.x;
    real1 y = point.y;
    real1 r2 = real2_squared_length(point);
    real2 distorted = real2_of(x * factor + 2.0F * p1 * x * y + p2 * (r2 + 2.0F * x * x),
                               y * factor + 2.0F * p2 * x * y + p1 * (r2 + 2.0F * y * y));

    if (lens.extended) {
        distorted.x += r2 * (lens.prism[0] + r2 * lens.prism[1]);
        distorted.y += r2 * (lens.prism[2] + r2 * lens.prism[3]);
    }
    return distorted;
}

FUNCTION real2 lens_apply_tilt(TYPE(lens) lens, real2 point)
{
    return lens_perspective(real3_of(lens.sensor[0] * point.x,
                                     lens.sensor[1] * point.x + lens.sensor[2] * point.y,
                                     1.0F + lens.sensor[3] * point.x + lens.sensor[4] * point.y));
}

/* The pixel of a distorted point: the tilt, and then the camera matrix. */
FUNCTION real2 lens_apply_matrix(TYPE(lens) lens, real2 distorted)
{
    if (lens.extended)
        distorted = lens_apply_tilt(lens, distorted);

    UNFUSED real1 u = lens.focal[0] * distorted.x + lens.skew * distorted.y + lens.center[0];
    UNFUSED real1 v = lens.focal[1] * distorted.y + lens.center[1];
    return real2_of(u, v);
}

/* The pixel of a normalised point. */
FUNCTION real2 lens_pixel(TYPE(lens) lens, real2 point)
{
    if (lens.distorts)
        point = lens_distort(lens, point, lens_radial_factor(lens, real2_squared_length(point)));
    return lens_apply_matrix(lens, point);
}

/* The pixel of a point in the camera's frame. */
FUNCTION lens_point lens_project_point(TYPE(lens) lens, real3 point)
{
    real2 normalised = lens_perspective(point);
    lens_point pixel;

    pixel.at = lens_pixel(lens, normalised);
    pixel.valid = point.z > 0.0F && lens_covers(lens, normalised);
    return pixel;
}

#endif
