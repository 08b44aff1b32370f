/* The lenses of kernels/common/lens.h. The operations come in the same order, to round alike. */
#ifndef KERNELS_COMMON_GPU_LENS_PROJECT_H
#define KERNELS_COMMON_GPU_LENS_PROJECT_H

#include "kernels/common/gpu/real.h"
#include "kernels/voxel/gpu/sight.h"

STRUCT(optics)
{
    real2 focal;
    real2 center;
    double skew;
    real3 above; /* k1 to k3 */
    real3 below; /* k4 to k6 */
    real2 tangential;
    double reach;
    uint model;
};

/* A normalised place or a pixel, where there is one. */
STRUCT(optics_spot)
{
    real2 at;
    bool exists;
};

FUNCTION optics optics_of(region sights, uint view)
{
    uint record = view * SIGHT_DOUBLES;
    optics lens;

    lens.focal = load_real2(sights, record + SIGHT_FOCAL);
    lens.center = load_real2(sights, record + SIGHT_CENTER);
    lens.skew = load_double(sights, record + SIGHT_SKEW);
    lens.above = load_real3(sights, record + SIGHT_RADIAL);
    lens.below = load_real3(sights, record + SIGHT_RADIAL + 3U);
    lens.tangential = load_real2(sights, record + SIGHT_TANGENTIAL);
    lens.reach = load_double(sights, record + SIGHT_REACH);
    lens.model = to_uint(load_double(sights, record + SIGHT_MODEL));
    return lens;
}

FUNCTION bool optics_reaches(optics lens, real2 place)
{
    return place.x * place.x + place.y * place.y <= lens.reach * lens.reach;
}

FUNCTION double optics_cubic(real3 k, double r2)
{
    return 1.0 + r2 * (k.x + r2 * (k.y + r2 * k.z));
}

/* The factor by which the lens moves a place outwards. */
FUNCTION double optics_scale(optics lens, double r2)
{
    if (lens.model != SIGHT_FISHEYE)
        return real_divide(optics_cubic(lens.above, r2), optics_cubic(lens.below, r2));

    real3 k = lens.above;
    double radius = real_root(r2);
    double angle = real_arc_tangent(radius);
    double a2 = angle * angle;
    double bent = angle * (1.0 + a2 * (k.x + a2 * (k.y + a2 * (k.z + a2 * lens.below.x))));
    return radius > DOUBLE(1e-8) ? real_divide(bent, radius) : DOUBLE(1.0);
}

FUNCTION double optics_bent_radius(optics lens, double radius)
{
    return radius * optics_scale(lens, radius * radius);
}

/* `scale` is the radial factor at the place. */
FUNCTION real2 optics_bend(optics lens, real2 place, double scale)
{
    real2 p = lens.tangential;
    double x = place.x;
    double y = place.y;
    double r2 = x * x + y * y;

    return real2_of(x * scale + 2.0 * p.x * x * y + p.y * (r2 + 2.0 * x * x),
                    y * scale + 2.0 * p.y * x * y + p.x * (r2 + 2.0 * y * y));
}

FUNCTION real2 optics_pixel(optics lens, real2 place)
{
    real2 bent = place;

    if (lens.model != SIGHT_PLAIN)
        bent = optics_bend(lens, place, optics_scale(lens, place.x * place.x + place.y * place.y));

    UNFUSED double u = lens.focal.x * bent.x + lens.skew * bent.y + lens.center.x;
    UNFUSED double v = lens.focal.y * bent.y + lens.center.y;
    return real2_of(u, v);
}

/* The pixel of a point in the camera's frame. */
FUNCTION optics_spot optics_project(optics lens, real3 point)
{
    double nearness = real_divide(1.0, point.z);
    real2 place = real2_of(point.x * nearness, point.y * nearness);
    optics_spot pixel;

    pixel.exists = point.z > 0.0 && optics_reaches(lens, place);
    pixel.at = optics_pixel(lens, place);
    return pixel;
}

#endif
