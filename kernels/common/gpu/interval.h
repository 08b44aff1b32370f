/* Interval arithmetic: a result holds every value that its operands can give. */
#ifndef KERNELS_COMMON_GPU_INTERVAL_H
#define KERNELS_COMMON_GPU_INTERVAL_H

#include "kernels/common/gpu/real.h"

STRUCT(interval)
{
    real1 low;
    real1 high;
};

FUNCTION interval interval_of(real1 low, real1 high)
{
    interval made;

    made.low = low;
    made.high = high;
    return made;
}

FUNCTION interval interval_empty(void)
{
    return interval_of(REAL_HUGE, -REAL_HUGE);
}

FUNCTION interval interval_with(interval a, real1 value)
{
    return interval_of(real_min(a.low, value), real_max(a.high, value));
}

FUNCTION interval interval_plus(interval a, interval b)
{
    return interval_of(a.low + b.low, a.high + b.high);
}

FUNCTION interval interval_scaled(interval a, real1 factor)
{
    return interval_with(interval_of(a.low * factor, a.low * factor), a.high * factor);
}

FUNCTION interval interval_times(interval a, interval b)
{
    return interval_with(interval_with(interval_scaled(a, b.low), a.low * b.high), a.high * b.high);
}

FUNCTION interval interval_squared(interval a)
{
    real1 nearest = real_max(0.0F, real_max(a.low, -a.high));

    return interval_of(nearest * nearest, real_max(a.low * a.low, a.high * a.high));
}

/* Of x / hypot(x, y). It rises with x, and shrinks towards 0 as y grows. */
FUNCTION interval interval_cosine(interval x, interval y2)
{
    real1 low = real_sqrt(x.low * x.low + (x.low < 0.0F ? y2.low : y2.high));
    real1 high = real_sqrt(x.high * x.high + (x.high > 0.0F ? y2.low : y2.high));

    return interval_of(low > 0.0F ? real_divide(x.low, low) : REAL(-1.0),
                       high > 0.0F ? real_divide(x.high, high) : REAL(1.0));
}

#endif
