#include "kernels/peak/peak.h"

#define PEAK_NAME peak_kernels_baseline
#define PEAK_VECTOR_SIZE 16

/* Every AArch64 has fused multiply-adds, and 32 registers. */
#ifdef __aarch64__
#include <arm_neon.h>
#define PEAK_CHAINS 24
#define PEAK_STEP_F32(sum, one) vfmaq_f32(sum, one, one)
#define PEAK_STEP_F64(sum, one) vfmaq_f64(sum, one, one)
#else
#define PEAK_CHAINS 14
#define PEAK_STEP_F32(sum, one) ((sum) * (one) + (one))
#define PEAK_STEP_F64 PEAK_STEP_F32
#endif
#include "kernels/peak/peak_loops.h"

const struct peak_kernels *peak_kernels_for(enum isa isa)
{
#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX2))
        return isa_allows(isa, ISA_AVX512) ? &peak_kernels_avx512 : &peak_kernels_avx2;
#endif
    (void)isa;
    return &peak_kernels_baseline;
}
