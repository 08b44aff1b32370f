/* Geometry in the type of real1.h. Write a literal that a float holds exactly as 0.5F, and any
 * other as REAL(0.1). */
#ifndef KERNELS_COMMON_GPU_REAL_H
#define KERNELS_COMMON_GPU_REAL_H

#include "kernels/common/gpu/dialect.h"
#include "kernels/common/gpu/real1.h"

/* REAL_HUGE stands for infinity, and may be squared. */
#ifdef REAL_IS_F32
#define REAL(literal) to_float(literal)
#define REAL_HUGE 1e18F
#define to_real to_float
#define load_real load_float
#else
#include "kernels/common/gpu/dialect_f64.h"
#define REAL(literal) DOUBLE(literal)
#define REAL_HUGE DOUBLE(1e100)
#define to_real to_double
#define load_real load_double
#endif

STRUCT(real2)
{
    real1 x;
    real1 y;
};

STRUCT(real3)
{
    real1 x;
    real1 y;
    real1 z;
};

FUNCTION real2 real2_of(real1 x, real1 y)
{
    real2 made;

    made.x = x;
    made.y = y;
    return made;
}

FUNCTION real3 real3_of(real1 x, real1 y, real1 z)
{
    real3 made;

    made.x = x;
    made.y = y;
    made.z = z;
    return made;
}

FUNCTION real1 real_min(real1 a, real1 b)
{
    return a < b ? a : b;
}

FUNCTION real1 real_max(real1 a, real1 b)
{
    return a > b ? a : b;
}

#if defined(GL_core_profile) && !defined(REAL_IS_F32)

#define REAL_ROUNDING DOUBLE(1e-15)

/* Vulkan promises a double's quotient and root only a float's accuracy, so these refine them. A
 * result that is correctly rounded is left as it is. */
FUNCTION real1 real_divide(real1 a, real1 b)
{
    real1 quotient = a / b;
    real1 rest = a - quotient * b;

    if (double_abs(rest) > double_abs(a) * REAL_ROUNDING)
        quotient += rest / b;
    return quotient;
}

FUNCTION real1 real_sqrt(real1 square)
{
    real1 root = double_sqrt(square);
    real1 rest = square - root * root;

    if (double_abs(rest) > square * REAL_ROUNDING && root > 0.0F)
        root += rest / (2.0F * root);
    return root;
}

#else

FUNCTION real1 real_divide(real1 a, real1 b)
{
    return a / b;
}

#ifdef REAL_IS_F32
#define real_sqrt float_sqrt
#else
#define real_sqrt double_sqrt
#endif

#endif

FUNCTION real1 real2_squared_length(real2 a)
{
    return a.x * a.x + a.y * a.y;
}

#if defined(DIALECT_HOST) && !defined(REAL_IS_F32)

FUNCTION real1 real2_length(real2 a)
{
    return hypot(a.x, a.y);
}

#define real_atan atan

#else

/* The tangent of the angle that is left when `eighths` of pi, from 0 to 4, are taken off. */
FUNCTION real1 real_reduce_tangent(real1 tangent, uint eighths)
{
    real1 taken = eighths == 1U   ? REAL(0.41421356237309504880)
                  : eighths == 3U ? REAL(2.41421356237309504880)
                                  : 0.5F * to_real(eighths);

    return eighths == 4U ? real_divide(-1.0F, tangent)
                         : real_divide(tangent - taken, 1.0F + tangent * taken);
}

/* GLSL has no arc tangent of a double. This is for a tangent that is not negative.
 * Within pi/16 of 0, eleven terms of the series are enough. */
FUNCTION real1 real_atan(real1 tangent)
{
    uint eighths = (tangent > 0.1989F ? 1U : 0U) + (tangent > 0.6682F ? 1U : 0U) +
                   (tangent > 1.4966F ? 1U : 0U) + (tangent > 5.0273F ? 1U : 0U);
    real1 t = real_reduce_tangent(tangent, eighths);
    real1 t2 = t * t;
    real1 one = 1.0F;
    real1 sum = one / 17.0F - t2 * (one / 19.0F - t2 * (one / 21.0F));

    sum = one / 11.0F - t2 * (one / 13.0F - t2 * (one / 15.0F - t2 * sum));
    sum = one / 5.0F - t2 * (one / 7.0F - t2 * (one / 9.0F - t2 * sum));
    sum = one - t2 * (one / 3.0F - t2 * sum);
    return to_real(eighths) * REAL(0.39269908169872415481) + t * sum;
}

#endif

#endif
