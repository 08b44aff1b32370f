#include "kernels/blur/convolve.h"

/* SSE2 and NEON have vectors of this size. */
#define CONVOLVE_VECTOR_SIZE 16

static convolve_kernel convolve_f32;
#define CONVOLVE_NAME convolve_f32
#define CONVOLVE_REAL float
#define CONVOLVE_BITS int32_t
#include "kernels/blur/convolve_lines.h"

static convolve_kernel convolve_f64;
#define CONVOLVE_NAME convolve_f64
#define CONVOLVE_REAL double
#define CONVOLVE_BITS int64_t
#include "kernels/blur/convolve_lines.h"

convolve_kernel *convolve_kernel_for(enum isa isa, enum dtype dtype)
{
#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX512))
        return dtype == DTYPE_F32 ? convolve_f32_avx512 : convolve_f64_avx512;
    if (isa_allows(isa, ISA_AVX2))
        return dtype == DTYPE_F32 ? convolve_f32_avx2 : convolve_f64_avx2;
#endif
    (void)isa;
    return dtype == DTYPE_F32 ? convolve_f32 : convolve_f64;
}
