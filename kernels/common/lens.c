#include "kernels/common/lens.h"

#include "kernels/common/gpu/lens_enclose.h"
#include "kernels/common/gpu/lens_unproject.h"
#include "kernels/common/lens_loops.h"

#define WIDEST_ANGLE 1.52 /* radians */

enum {
    RADIUS_STEPS = 2048
};

/* The farthest that the thin prism moves a point at this radius. */
static double prism_shift(const struct lens *lens, double radius)
{
    const double *s = lens->prism;
    double r2 = radius * radius;

    return r2 * hypot(s[0] + r2 * s[1], s[2] + r2 * s[3]);
}

/* Whether no point at this radius lands near the horizon of a tilted sensor. */
static bool meets_sensor(const struct lens *lens, double radius)
{
    double farthest = lens_distort_radius(*lens, radius) + prism_shift(lens, radius) +
                      3 * radius * radius * hypot(lens->tangential[0], lens->tangential[1]);

    return 1 - farthest * hypot(lens->sensor[3], lens->sensor[4]) >= LENS_LEAST_SENSOR_DEPTH;
}

static double find_valid_radius(struct lens lens)
{
    if (!lens.distorts)
        return tan(WIDEST_ANGLE * (RADIUS_STEPS - 1) / RADIUS_STEPS);

    double safe = 0; /* two steps back: the maximum may lie on either side of the last step */
    double last = 0;
    double last_distorted = 0;
    double last_least = 0;

    for (unsigned step = 1; step <= RADIUS_STEPS; step++) {
        double radius = tan(WIDEST_ANGLE * step / RADIUS_STEPS);
        double distorted = lens_distort_radius(lens, radius);
        double least = lens.extended ? distorted - prism_shift(&lens, radius) : distorted;

        if (!(distorted > last_distorted && least > last_least) || !isfinite(distorted) ||
            (lens.extended && !meets_sensor(&lens, radius)))
            return safe;
        safe = last;
        last = radius;
        last_distorted = distorted;
        last_least = least;
    }
    return safe;
}

static bool has_any(const double *terms, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (terms[i] != 0)
            return true;
    }
    return false;
}

void lens_complete(struct lens *lens)
{
    const double *tilt = lens->tilt;

    /* OpenCV's matTilt, divided by its last element. */
    lens->sensor[0] = 1 / cos(tilt[1]);
    lens->sensor[1] = -tan(tilt[0]) * tan(tilt[1]);
    lens->sensor[2] = 1 / cos(tilt[0]);
    lens->sensor[3] = tan(tilt[1]) / cos(tilt[0]);
    lens->sensor[4] = -tan(tilt[0]);
    lens->extended = has_any(lens->prism, 4) || has_any(tilt, 2);
    lens->distorts =
        lens->fisheye || lens->extended || has_any(lens->radial, 6) || has_any(lens->tangential, 2);
    lens->reach = find_valid_radius(*lens);
}

void lens_project(enum isa isa, const struct lens *lens, const struct pose *pose,
                  struct lens_batch *batch, size_t count)
{
#if defined(__x86_64__)
    if (isa_allows(isa, ISA_AVX2) && !lens->fisheye) {
        lens_project_pinhole_avx2(lens, pose, batch, count);
        return;
    }
#else
    (void)isa;
#endif
    if (lens->fisheye)
        project_points(lens_as(*lens, LENS_FISHEYE), *pose, batch, count);
    else
        project_pinhole(lens, pose, batch, count);
}

bool lens_unproject(const struct lens *lens, const double pixel[2], double point[2])
{
    lens_point found = lens_unproject_bracketed(*lens, real2_of(pixel[0], pixel[1]));

    point[0] = found.at.x;
    point[1] = found.at.y;
    return found.valid;
}

/* The steps of Newton's method that every pixel needs are taken in a loop that vectorises. */
KERNEL_INLINE void undistort(struct lens lens, double *restrict x, double *restrict y, size_t count)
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

KERNEL_INLINE void unproject_points(struct lens lens, bool extended, double *x, double *y,
                                    size_t count)
{
    lens.extended = extended; /* a constant, so that the loops vectorise */
    for (size_t i = 0; i < count; i++) {
        real2 distorted = lens_remove_matrix(lens, real2_of(x[i], y[i]));

        x[i] = distorted.x;
        y[i] = distorted.y;
    }
    if (lens.distorts)
        undistort(lens, x, y, count);
}

void lens_unproject_batch(const struct lens *lens, double *x, double *y, size_t count)
{
    if (lens->extended)
        unproject_points(*lens, true, x, y, count);
    else
        unproject_points(*lens, false, x, y, count);
}

enum placing lens_enclose(const struct lens *lens, const struct pose *pose, const double low[3],
                          const double high[3], struct rectangle *pixels)
{
    const lens_box box = {{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
    lens_enclosure found = lens_enclose_box(*lens, *pose, box);

    if (found.none_valid)
        return PLACES_NONE;
    *pixels = (struct rectangle){{found.x.low, found.y.low}, {found.x.high, found.y.high}};
    return found.all_valid ? PLACES_ALL : PLACES_SOME;
}
