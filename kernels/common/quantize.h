/* From floats to the samples of an image, in a form that compilers turn into vector code. */
#ifndef KERNELS_COMMON_QUANTIZE_H
#define KERNELS_COMMON_QUANTIZE_H

#include <math.h>
#include <stdint.h>

/* The nearest of 0 to `largest`, halves up. NaN gives 0. */
static inline int32_t quantize(float value, float largest)
{
    float raised = value + 0.5F;
    float ceiling = largest + 0.5F;

    raised = raised > 0.5F ? raised : 0.5F;
    return (int32_t)(raised < ceiling ? raised : ceiling);
}

/* Which NaN a sum gives depends on the order of an instruction's operands. */
static inline float real_canonical(float value)
{
    return isnan(value) ? NAN : value;
}

#endif
