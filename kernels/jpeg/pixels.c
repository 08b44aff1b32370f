#include "kernels/jpeg/pixels_loops.h"

const struct jpeg_kernels *jpeg_kernels_for(enum isa isa)
{
    static const struct jpeg_kernels portable = {inverse_dct, to_rgb};

#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX512))
        return &jpeg_kernels_avx512;
    if (isa_allows(isa, ISA_AVX2))
        return &jpeg_kernels_avx2;
#endif
    (void)isa;
    return &portable;
}
