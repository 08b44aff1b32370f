/* Arithmetic on intervals, which hold every value that their operands can give. */
#ifndef KERNELS_COMMON_GPU_INTERVAL_H
#define KERNELS_COMMON_GPU_INTERVAL_H

#include "kernels/common/gpu/real.h"

STRUCT(range)
{
    double low;
    double high;
};

FUNCTION range range_of(double low, double high)
{
    range made;

    made.low = low;
    made.high = high;
    return made;
}

FUNCTION range range_none(void)
{
    return range_of(REAL_HUGE, -REAL_HUGE);
}

FUNCTION range range_with(range a, double value)
{
    return range_of(real_min(a.low, value), real_max(a.high, value));
}

FUNCTION range range_plus(range a, range b)
{
    return range_of(a.low + b.low, a.high + b.high);
}

FUNCTION range range_scaled(range a, double factor)
{
    return range_with(range_of(a.low * factor, a.low * factor), a.high * factor);
}

FUNCTION range range_times(range a, range b)
{
    return range_with(range_with(range_scaled(a, b.low), a.low * b.high), a.high * b.high);
}

FUNCTION range range_squared(range a)
{
    double nearest = real_max(0.0, real_max(a.low, -a.high));

    return range_of(nearest * nearest, real_max(a.low * a.low, a.high * a.high));
}

/* Of x / hypot(x, y). It rises with x, and shrinks towards 0 as y grows. */
FUNCTION range range_cosine(range x, range y2)
{
    double low = real_root(x.low * x.low + (x.low < 0.0 ? y2.low : y2.high));
    double high = real_root(x.high * x.high + (x.high > 0.0 ? y2.low : y2.high));

    return range_of(low > 0.0 ? real_divide(x.low, low) : DOUBLE(-1.0),
                    high > 0.0 ? real_divide(x.high, high) : DOUBLE(1.0));
}

#endif
