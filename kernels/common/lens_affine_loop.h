/* The loop of lens_linearize. The compiler vectorises it for the ISA of the file that includes it.
 */
#ifndef KERNELS_COMMON_LENS_AFFINE_LOOP_H
#define KERNELS_COMMON_LENS_AFFINE_LOOP_H

#include "kernels/common/lens_affine.h"
#include "kernels/common/lens_loops.h"

/* In pixels: far more than the rounding error. */
#define AFFINE_MARGIN 0.01

/* The map of one cube. */
struct affine {
    double center[2];
    double slope[2][3];
    double error[2];
};

/* The most that the slope of k[0] t + k[1] t^2 + ... can be, for t from 0 to `most`. */
KERNEL_INLINE double steepest(const double *k, unsigned terms, double most)
{
    double slope = 0;

    for (unsigned i = terms; i > 0; i--)
        slope = slope * most + i * fabs(k[i - 1]);
    return slope;
}

/* The most that the radial factor, which is `factor` at the squared radius r2, changes within
 * `change` of that. */
KERNEL_INLINE double factor_change(const struct lens *lens, double factor, double r2, double change)
{
    double most = r2 + change;

    /* A fisheye's is atan(r) / r, whose slope in r2 is at most 1/3, times a polynomial in the
     * squared angle, whose slope is at most 1. */
    if (lens->fisheye) {
        double angle2 = fmin(most, M_PI * M_PI / 4);
        double slope = steepest(lens->radial, 4, angle2);

        return change * ((1 + slope * angle2) / 3 + slope);
    }

    double above = change * steepest(lens->radial, 3, most);
    double below = change * steepest(lens->radial + 3, 3, most);
    double least = fabs(lens_denominator(*lens, r2)) - below;
    return real_or_nan((above + fabs(factor) * below) / least, least > 0, true);
}

/* In normalised coordinates. `reach` is how far from the centre they can be. */
KERNEL_INLINE bool perspective(const struct pose *pose, real3 center, double half_side,
                               struct affine *affine, double reach[2])
{
    const double *forward = pose->rotation[2];
    real3 point = pose_apply(*pose, center);
    double depth_change = half_side * (fabs(forward[0]) + fabs(forward[1]) + fabs(forward[2]));
    double inverse = 1 / point.z;
    double excess = depth_change / (point.z - depth_change);

    affine->center[0] = point.x * inverse;
    affine->center[1] = point.y * inverse;
    for (unsigned axis = 0; axis < 2; axis++) {
        double *slope = affine->slope[axis];

        for (unsigned i = 0; i < 3; i++)
            slope[i] = (pose->rotation[axis][i] - affine->center[axis] * forward[i]) *
                       (inverse * half_side);
        reach[axis] = fabs(slope[0]) + fabs(slope[1]) + fabs(slope[2]);
        affine->error[axis] = reach[axis] * excess;
        reach[axis] += affine->error[axis];
    }
    return point.z > 2 * depth_change;
}

/* The radial factor of the centre scales the slopes. All that varies counts as error. */
KERNEL_INLINE void distort(const struct lens *lens, const double reach[2], struct affine *affine)
{
    real2 point = real2_of(affine->center[0], affine->center[1]);
    double x = fabs(point.x);
    double y = fabs(point.y);
    double r2 = x * x + y * y;
    double factor = lens_radial_factor(*lens, r2);
    double radial = factor_change(lens, factor, r2,
                                  reach[0] * (2 * x + reach[0]) + reach[1] * (2 * y + reach[1]));

    /* The change of each of r^2, x^2, y^2 and 2xy is within this. */
    double quadratic = (reach[0] + reach[1]) * (2 * (x + y) + reach[0] + reach[1]);
    double tangential = 3 * (fabs(lens->tangential[0]) + fabs(lens->tangential[1])) * quadratic;

    for (unsigned axis = 0; axis < 2; axis++) {
        affine->error[axis] = fabs(factor) * affine->error[axis] +
                              (fabs(affine->center[axis]) + reach[axis]) * radial + tangential;
        for (unsigned i = 0; i < 3; i++)
            affine->slope[axis][i] *= factor;
    }
    point = lens_distort(*lens, point, factor);
    affine->center[0] = point.x;
    affine->center[1] = point.y;
}

KERNEL_INLINE void apply_matrix(const struct lens *lens, struct affine *affine)
{
    real2 pixel = lens_apply_matrix(*lens, real2_of(affine->center[0], affine->center[1]));
    double *error = affine->error;

    affine->center[0] = pixel.x;
    affine->center[1] = pixel.y;
    for (unsigned i = 0; i < 3; i++) {
        affine->slope[0][i] =
            lens->focal[0] * affine->slope[0][i] + lens->skew * affine->slope[1][i];
        affine->slope[1][i] *= lens->focal[1];
    }
    error[0] = fabs(lens->focal[0]) * error[0] + fabs(lens->skew) * error[1] + AFFINE_MARGIN;
    error[1] = fabs(lens->focal[1]) * error[1] + AFFINE_MARGIN;
}

KERNEL_INLINE void linearize_cubes(struct lens lens, struct pose pose, struct lens_affines *maps,
                                   size_t count)
{
    double half_side = maps->half_side;

    for (size_t cube = 0; cube < count; cube++) {
        real3 center = real3_of(maps->cube_center[0][cube], maps->cube_center[1][cube],
                                maps->cube_center[2][cube]);
        struct affine affine;
        double reach[2];
        bool in_front = perspective(&pose, center, half_side, &affine, reach);

        if (lens.distorts)
            distort(&lens, reach, &affine);
        apply_matrix(&lens, &affine);
        for (unsigned axis = 0; axis < 2; axis++) {
            maps->center[axis][cube] = affine.center[axis];
            for (unsigned i = 0; i < 3; i++)
                maps->slope[axis][i][cube] = affine.slope[axis][i];
            maps->error[axis][cube] =
                real_or_nan(affine.error[axis], in_front,
                            fabs(affine.center[axis] + affine.error[axis]) < INFINITY);
        }
    }
}

KERNEL_INLINE void linearize_pinhole(const struct lens *lens, const struct pose *pose,
                                     struct lens_affines *maps, size_t count)
{
    if (lens->distorts)
        linearize_cubes(lens_as(*lens, LENS_PINHOLE), *pose, maps, count);
    else
        linearize_cubes(lens_as(*lens, LENS_PLAIN), *pose, maps, count);
}

void lens_linearize_pinhole_avx2(const struct lens *lens, const struct pose *pose,
                                 struct lens_affines *maps, size_t count);

#endif
