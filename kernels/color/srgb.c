#define SRGB_KERNEL srgb_portable
#include "kernels/color/srgb_loops.h"

void srgb_convert(enum isa isa, const struct srgb_tables *tables, enum dtype dtype,
                  unsigned channels, void *out, const void *in, size_t count)
{
    srgb_kernel *kernel = srgb_portable;

#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX2))
        kernel = srgb_avx2;
    if (isa_allows(isa, ISA_AVX512))
        kernel = srgb_avx512;
#endif
    (void)isa;
    kernel(tables, dtype, channels, out, in, count);
}
