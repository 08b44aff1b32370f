#include "kernels/color/overshoot.h"

#include "base/size.h"
#include "kernels/array/convert.h"

size_t overshoot_find(enum isa isa, float allowed, struct limits *limits, enum dtype dtype,
                      const void *values, size_t count)
{
    uint32_t (*kernel)(float allowed, const float *values, size_t count) = overshoot_count;
    size_t total = 0;
    float batch[1024];

#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX2))
        kernel = overshoot_count_avx2;
#endif
    for (size_t at = 0; at < count; at += COUNT_OF(batch)) {
        size_t size = size_min(count - at, COUNT_OF(batch));
        const void *stored = (const char *)values + at * dtype_size(dtype);

        if (dtype != DTYPE_F32)
            convert(isa, DTYPE_F32, batch, dtype, stored, size);

        size_t found = kernel(allowed, dtype == DTYPE_F32 ? stored : batch, size);
        if (found > 0)
            limits_widen(isa, limits, dtype, stored, size);
        total += found;
    }
    return total;
}
