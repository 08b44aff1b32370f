#define COMPOSITE_KERNEL composite_portable
#include "kernels/color/composite_loops.h"

void composite(enum isa isa, const float *background, enum dtype dtype, unsigned channels,
               void *out, const void *in, size_t count)
{
    composite_kernel *kernel = composite_portable;

#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX2))
        kernel = composite_avx2;
#endif
    (void)isa;
    kernel(background, dtype, channels, out, in, count);
}
