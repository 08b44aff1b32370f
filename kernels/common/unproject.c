#include "kernels/common/unproject.h"

#include "kernels/common/gpu/lens_unproject.h"

/* The steps of Newton's method that every pixel needs are taken in a loop that vectorises. */
static void undistort(struct lens lens, double *restrict x, double *restrict y, size_t count)
{
    unsigned steps = lens.fisheye ? 0 : LENS_NEWTON_MIN_STEPS;
    double target_x[LENS_BATCH];
    double target_y[LENS_BATCH];
    double last_step[LENS_BATCH];

    for (size_t i = 0; i < count; i++) {
        target_x[i] = x[i];
        target_y[i] = y[i];
        last_step[i] = INFINITY;
    }
    for (unsigned taken = 0; taken < steps; taken++) {
        for (size_t i = 0; i < count; i++) {
            lens_estimate next =
                lens_newton_step(lens, real2_of(target_x[i], target_y[i]), real2_of(x[i], y[i]));

            x[i] = next.at.x;
            y[i] = next.at.y;
            last_step[i] = next.step;
        }
    }
    for (size_t i = 0; i < count; i++) {
        lens_estimate estimate = lens_estimate_of(real2_of(x[i], y[i]), last_step[i]);

        if (lens_has_converged(lens, estimate))
            continue;

        lens_point point =
            lens_undistort(lens, real2_of(target_x[i], target_y[i]), estimate, steps);

        x[i] = point.valid ? point.at.x : NAN;
        y[i] = point.valid ? point.at.y : NAN;
    }
}

void unproject(const struct lens *lens, double *x, double *y, size_t count)
{
    const struct lens copy = *lens; /* which no store can change, so that the loop vectorises */

    for (size_t i = 0; i < count; i++) {
        real2 distorted = lens_remove_matrix(copy, real2_of(x[i], y[i]));

        x[i] = distorted.x;
        y[i] = distorted.y;
    }
    if (copy.distorts)
        undistort(copy, x, y, count);
}
