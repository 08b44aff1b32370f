#include "kernels/color/overshoot.h"

#include "base/size.h"
#include "kernels/array/convert.h"

struct limits overshoot_limits(enum isa isa, float allowed, enum dtype dtype, const void *values,
                               size_t count)
{
    bool (*kernel)(float allowed, const float *values, size_t count) = overshoots;
    struct limits limits = {0, 1};
    float batch[1024];

#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX2))
        kernel = overshoots_avx2;
#endif
    for (size_t at = 0; at < count; at += COUNT_OF(batch)) {
        size_t size = size_min(count - at, COUNT_OF(batch));
        const void *stored = (const char *)values + at * dtype_size(dtype);

        if (dtype != DTYPE_F32)
            convert(isa, DTYPE_F32, batch, dtype, stored, size);
        if (kernel(allowed, dtype == DTYPE_F32 ? stored : batch, size))
            limits_widen(isa, &limits, dtype, stored, size);
    }
    return limits;
}
