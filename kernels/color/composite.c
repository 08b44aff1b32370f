#include "kernels/color/composite_loops.h"

void composite(enum isa isa, const float *background, enum dtype dtype, unsigned channels,
               void *out, const void *in, size_t count)
{
#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX2)) {
        composite_avx2(background, dtype, channels, out, in, count);
        return;
    }
#endif
    (void)isa;
    composite_pixels(background, dtype, channels, out, in, count);
}
