#define MAP_LOOPS static const struct map_loops map_loops_portable[2]
#include "kernels/array/map_loops.h"

const struct map_loops *map_loops_for(enum isa isa, enum dtype dtype)
{
#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX512))
        return &map_loops_avx512[dtype == DTYPE_F64];
    if (isa_allows(isa, ISA_AVX2))
        return &map_loops_avx2[dtype == DTYPE_F64];
#else
    (void)isa;
#endif
    return &map_loops_portable[dtype == DTYPE_F64];
}
