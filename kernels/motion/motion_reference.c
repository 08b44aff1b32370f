/* The definition of motion, a pixel at a time. */
#include <math.h>

#include "kernels/motion/motion.h"

static float reference_other(const struct motion_job *job, size_t other, size_t at)
{
    const struct motion_exposure exposure = job->exposures[other];
    float pixel = motion_pixel(job->dtype, job->others[other], at);

    if (!motion_is_corrected(job, other))
        return pixel;
    if (job->dtype != DTYPE_F32)
        return (float)fmin(fmax(floor((double)pixel * exposure.gain + 0.5) + exposure.offset, 0),
                           job->dtype == DTYPE_U8 ? UINT8_MAX : UINT16_MAX);
    if (fabsf(pixel) >= MOTION_LEAST_CORRECTED && fabsf(pixel) <= MOTION_MOST_CORRECTED)
        return pixel * exposure.gain + exposure.offset;
    return pixel;
}

static float least(float a, float b)
{
    return a < b ? a : b;
}

static float most(float a, float b)
{
    return a > b ? a : b;
}

/* Among NaN the result depends on the order of these steps. */
static float reference_median(const struct motion_job *job, size_t at)
{
    float five[MOTION_MEDIAN_OF];

    for (size_t i = 0; i < MOTION_MEDIAN_OF; i++)
        five[i] = reference_other(job, i, at);

    float low = most(least(five[0], five[1]), least(five[2], five[3]));
    float high = least(most(five[0], five[1]), most(five[2], five[3]));
    return most(least(low, high), least(most(low, high), five[4]));
}

static float lesser_or_nan(float a, float b)
{
    return b < a || isnan(b) ? b : a;
}

static double reference_threshold(const struct motion_job *job, size_t at)
{
    const struct motion_thresholds *map = &job->thresholds;

    if (!map->rows)
        return job->threshold;
    at += map->first;
    return motion_pixel(job->dtype, map->rows,
                        at / map->width / map->repeat * map->width + at % map->width);
}

static float reference_pixel(const struct motion_job *job, size_t at)
{
    float now = motion_pixel(job->dtype, job->now, at);
    float motion = fabsf(now - motion_pixel(job->dtype, job->others[0], at));

    if (job->mode == MOTION_THREE) {
        motion = lesser_or_nan(motion, fabsf(now - motion_pixel(job->dtype, job->others[1], at)));
    } else if (job->mode == MOTION_BACKGROUND) {
        motion = fabsf(now - reference_median(job, at));
    } else if (job->mode == MOTION_CENTERED && isfinite(motion)) {
        motion = lesser_or_nan(motion, fabsf(now - reference_other(job, 0, at)));
        motion = lesser_or_nan(motion, fabsf(now - reference_median(job, at)));
    }
    if (!isfinite(motion) || (job->mask && !job->mask[at]))
        return 0;
    return motion > reference_threshold(job, at) ? motion : 0;
}

void motion_reference(const struct motion_job *job, size_t first, size_t count,
                      struct motion_blocks *kept)
{
    for (size_t i = 0; i < count; i++)
        motion_set_pixel(job->dtype, kept->values, i, reference_pixel(job, first + i));
    kept->count = 0;
    motion_keep_moving(kept, 0, count * dtype_size(job->dtype));
}
