#include "kernels/color/overshoot.h"

bool overshoots_avx2(float allowed, const float *values, size_t count)
{
    return overshoots(allowed, values, count);
}
