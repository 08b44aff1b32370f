/* The loop of lens_project. The compiler vectorises it for the ISA of the file that includes it. */
#ifndef KERNELS_COMMON_LENS_LOOPS_H
#define KERNELS_COMMON_LENS_LOOPS_H

#include "kernels/common/gpu/lens_project.h"
#include "kernels/common/lens.h"
#include "kernels/common/vector.h"

/* NaN unless both hold. GCC does not vectorise a plain conditional, or && on doubles. */
KERNEL_INLINE double real_or_nan(double value, bool first, bool second)
{
    double mask = (first ? 0.0 : (double)NAN) + (second ? 0.0 : (double)NAN);
    uint64_t bits[2];

    memcpy(&bits[0], &value, sizeof value);
    memcpy(&bits[1], &mask, sizeof mask);
    bits[0] |= bits[1];
    memcpy(&value, &bits[0], sizeof value);
    return value;
}

/* With a constant model, the compiler removes the formulas' branches. */
KERNEL_INLINE struct lens lens_as(struct lens lens, unsigned model)
{
    lens.distorts = model != LENS_PLAIN;
    lens.fisheye = model == LENS_FISHEYE;
    lens.extended = model == LENS_EXTENDED;
    return lens;
}

/* lens_project_point, without its branch. */
KERNEL_INLINE void project_points(struct lens lens, struct pose pose, struct lens_batch *batch,
                                  size_t count)
{
    for (size_t i = 0; i < count; i++) {
        real3 world = real3_of(batch->world[0][i], batch->world[1][i], batch->world[2][i]);
        real3 point = pose_apply(pose, world);
        real2 normalised = lens_perspective(point);
        real2 pixel = lens_pixel(lens, normalised);
        bool covered = lens_covers(lens, normalised);

        batch->pixel[0][i] = real_or_nan(pixel.x, point.z > 0, covered);
        batch->pixel[1][i] = real_or_nan(pixel.y, point.z > 0, covered);
    }
}

KERNEL_INLINE void project_pinhole(const struct lens *lens, const struct pose *pose,
                                   struct lens_batch *batch, size_t count)
{
    if (lens->extended)
        project_points(lens_as(*lens, LENS_EXTENDED), *pose, batch, count);
    else if (lens->distorts)
        project_points(lens_as(*lens, LENS_PINHOLE), *pose, batch, count);
    else
        project_points(lens_as(*lens, LENS_PLAIN), *pose, batch, count);
}

void lens_project_pinhole_avx2(const struct lens *lens, const struct pose *pose,
                               struct lens_batch *batch, size_t count);

#endif
