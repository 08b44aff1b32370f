#include "kernels/color/overshoot.h"

uint32_t overshoot_count_avx2(float allowed, const float *values, size_t count)
{
    return overshoot_count(allowed, values, count);
}
