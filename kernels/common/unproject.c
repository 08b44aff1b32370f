#include "kernels/common/unproject.h"

#include "kernels/common/vector.h"

/* Newton's method squares the error, so a step this small leaves next to none. */
#define LAST_STEP 1e-7

enum {
    COMMON_STEPS = 3, /* are enough for most of the picture of an ordinary lens */
    MOST_STEPS = 12
};

/* Moves a place towards the one that a pinhole bends to (u,v). Returns the length of the step. */
KERNEL_INLINE double step_pinhole(const struct lens *lens, double u, double v, double *at_x,
                                  double *at_y)
{
    const double *k = lens->radial;
    const double *p = lens->tangential;
    double x = *at_x;
    double y = *at_y;
    double r2 = x * x + y * y;
    double inverse = 1 / (1 + r2 * (k[3] + r2 * (k[4] + r2 * k[5])));
    double scale = (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[2]))) * inverse;
    double slope =
        2 * inverse *
        (k[0] + r2 * (2 * k[1] + r2 * 3 * k[2]) - scale * (k[3] + r2 * (2 * k[4] + r2 * 3 * k[5])));
    double miss_x = u - (x * scale + 2 * p[0] * x * y + p[1] * (r2 + 2 * x * x));
    double miss_y = v - (y * scale + 2 * p[1] * x * y + p[0] * (r2 + 2 * y * y));
    double xx = scale + slope * x * x + 2 * p[0] * y + 6 * p[1] * x;
    double yy = scale + slope * y * y + 2 * p[1] * x + 6 * p[0] * y;
    double xy = slope * x * y + 2 * p[0] * x + 2 * p[1] * y;
    double spread = 1 / (xx * yy - xy * xy);

    *at_x += (yy * miss_x - xy * miss_y) * spread;
    *at_y += (xx * miss_y - xy * miss_x) * spread;
    return fabs(*at_x - x) + fabs(*at_y - y);
}

static bool is_within_reach(const struct lens *lens, double x, double y)
{
    return x * x + y * y <= lens->reach * lens->reach;
}

/* Newton's method may leap the fold of a strong lens, which the slow way cannot. */
static void undo_slowly(const struct lens *lens, double u, double v, double *x, double *y)
{
    const double pixel[] = {lens->focal[0] * u + lens->skew * v + lens->center[0],
                            lens->focal[1] * v + lens->center[1]};
    double place[2];
    bool exists = lens_unproject(lens, pixel, place);

    *x = exists ? place[0] : NAN;
    *y = exists ? place[1] : NAN;
}

static bool finish_pinhole(const struct lens *lens, double u, double v, double *x, double *y)
{
    for (unsigned i = COMMON_STEPS; i < MOST_STEPS && is_within_reach(lens, *x, *y); i++) {
        if (step_pinhole(lens, u, v, x, y) < LAST_STEP)
            return is_within_reach(lens, *x, *y);
    }
    return false;
}

static void undo_pinhole(const struct lens *lens, double *restrict x, double *restrict y,
                         size_t count)
{
    const struct lens copy = *lens; /* which no store can change, so that the loops vectorise */
    double u[LENS_BATCH];
    double v[LENS_BATCH];
    double step[LENS_BATCH];

    for (size_t i = 0; i < count; i++) {
        u[i] = x[i];
        v[i] = y[i];
    }
    for (unsigned round = 0; round < COMMON_STEPS; round++) {
        for (size_t i = 0; i < count; i++)
            step[i] = step_pinhole(&copy, u[i], v[i], &x[i], &y[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (!(step[i] < LAST_STEP && is_within_reach(lens, x[i], y[i])) &&
            !finish_pinhole(lens, u[i], v[i], &x[i], &y[i]))
            undo_slowly(lens, u[i], v[i], &x[i], &y[i]);
    }
}

void unproject(const struct lens *lens, double *x, double *y, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        y[i] = (y[i] - lens->center[1]) / lens->focal[1];
        x[i] = (x[i] - lens->center[0] - lens->skew * y[i]) / lens->focal[0];
    }
    for (size_t i = 0; lens->fisheye && i < count; i++)
        undo_slowly(lens, x[i], y[i], &x[i], &y[i]);
    if (!lens->fisheye && lens_bends(lens))
        undo_pinhole(lens, x, y, count);
}
