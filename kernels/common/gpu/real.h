/* Geometry in doubles, for the processor and for kernels that define KERNEL_USES_F64. */
#ifndef KERNELS_COMMON_GPU_REAL_H
#define KERNELS_COMMON_GPU_REAL_H

#include "kernels/common/gpu/dialect_f64.h"

#define REAL_ROUNDING DOUBLE(1e-15)
#define REAL_HUGE DOUBLE(1e100) /* stands for infinity, and may be squared */

STRUCT(real2)
{
    double x;
    double y;
};

STRUCT(real3)
{
    double x;
    double y;
    double z;
};

FUNCTION real2 real2_of(double x, double y)
{
    real2 made;

    made.x = x;
    made.y = y;
    return made;
}

FUNCTION real3 real3_of(double x, double y, double z)
{
    real3 made;

    made.x = x;
    made.y = y;
    made.z = z;
    return made;
}

FUNCTION real2 load_real2(region from, uint first)
{
    return real2_of(load_double(from, first), load_double(from, first + 1U));
}

FUNCTION real3 load_real3(region from, uint first)
{
    return real3_of(load_double(from, first), load_double(from, first + 1U),
                    load_double(from, first + 2U));
}

FUNCTION double real_min(double a, double b)
{
    return a < b ? a : b;
}

FUNCTION double real_max(double a, double b)
{
    return a > b ? a : b;
}

/* For an exponent from -1022 to 1023. */
FUNCTION double real_power_of_two(int exponent)
{
    return double_from_bits(0U, to_uint(exponent + 1023) << 20U);
}

#ifdef GL_core_profile

/* Vulkan promises a double's quotient and root only a float's accuracy, so these refine them. A
 * result that is correctly rounded is left as it is. */
FUNCTION double real_divide(double a, double b)
{
    double quotient = a / b;
    double rest = a - quotient * b;

    if (double_abs(rest) > double_abs(a) * REAL_ROUNDING)
        quotient += rest / b;
    return quotient;
}

FUNCTION double real_sqrt(double square)
{
    double root = double_sqrt(square);
    double rest = square - root * root;

    if (double_abs(rest) > square * REAL_ROUNDING && root > 0.0)
        root += rest / (2.0 * root);
    return root;
}

#else

FUNCTION double real_divide(double a, double b)
{
    return a / b;
}

#define real_sqrt double_sqrt

#endif

FUNCTION double real2_squared_length(real2 a)
{
    return a.x * a.x + a.y * a.y;
}

#ifdef DIALECT_HOST

FUNCTION double real2_length(real2 a)
{
    return hypot(a.x, a.y);
}

#define real_atan atan

#else

FUNCTION double real2_length(real2 a)
{
    return real_sqrt(real2_squared_length(a));
}

/* The tangent of the angle that is left when `eighths` of pi, from 0 to 4, are taken off. */
FUNCTION double real_reduce_tangent(double tangent, uint eighths)
{
    double taken = eighths == 1U   ? DOUBLE(0.41421356237309504880)
                   : eighths == 3U ? DOUBLE(2.41421356237309504880)
                                   : 0.5 * to_double(eighths);

    return eighths == 4U ? real_divide(-1.0, tangent)
                         : real_divide(tangent - taken, 1.0 + tangent * taken);
}

/* GLSL has no arc tangent of a double. This is for a tangent that is not negative.
 * Within pi/16 of 0, eleven terms of the series are enough. */
FUNCTION double real_atan(double tangent)
{
    uint eighths = (tangent > 0.1989 ? 1U : 0U) + (tangent > 0.6682 ? 1U : 0U) +
                   (tangent > 1.4966 ? 1U : 0U) + (tangent > 5.0273 ? 1U : 0U);
    double t = real_reduce_tangent(tangent, eighths);
    double t2 = t * t;
    double one = 1.0;
    double sum = one / 17.0 - t2 * (one / 19.0 - t2 * (one / 21.0));

    sum = one / 11.0 - t2 * (one / 13.0 - t2 * (one / 15.0 - t2 * sum));
    sum = one / 5.0 - t2 * (one / 7.0 - t2 * (one / 9.0 - t2 * sum));
    sum = one - t2 * (one / 3.0 - t2 * sum);
    return to_double(eighths) * DOUBLE(0.39269908169872415481) + t * sum;
}

#endif

#endif
