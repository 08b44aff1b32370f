#include "kernels/blur/convolve.h"

/* SSE2 and NEON have vectors of this size. */
#define WEIGH_VECTOR_SIZE 16

static weigh_kernel weigh_f32;
#define WEIGH_NAME weigh_f32
#define WEIGH_REAL float
#define WEIGH_BITS int32_t
#include "kernels/blur/convolve_lines.h"

static weigh_kernel weigh_f64;
#define WEIGH_NAME weigh_f64
#define WEIGH_REAL double
#define WEIGH_BITS int64_t
#include "kernels/blur/convolve_lines.h"

weigh_kernel *weigh_kernel_for(enum isa isa, enum dtype dtype)
{
#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX512))
        return dtype == DTYPE_F32 ? weigh_f32_avx512 : weigh_f64_avx512;
    if (isa_allows(isa, ISA_AVX2))
        return dtype == DTYPE_F32 ? weigh_f32_avx2 : weigh_f64_avx2;
#endif
    (void)isa;
    return dtype == DTYPE_F32 ? weigh_f32 : weigh_f64;
}
