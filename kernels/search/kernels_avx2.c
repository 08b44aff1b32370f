#include <immintrin.h>

#define LOOPS_ISA ISA_AVX2
#define VECTOR_SIZE 32
#define PANEL_QUERIES 16
#include "kernels/search/loops.h"

#define MULTIPLY_BYTES(a, b) _mm256_maddubs_epi16((__m256i)(a), (__m256i)(b))
#define MULTIPLY_SHORTS(a, b) _mm256_madd_epi16((__m256i)(a), (__m256i)(b))
#include "kernels/search/short_sums.h"

KERNEL_INLINE uint64_t lane_mask(integers lanes)
{
    return (unsigned)_mm256_movemask_ps((__m256)lanes);
}

const struct search_kernels search_kernels_avx2 = {SEARCH_LOOPS, SEARCH_SHORT_SUMS};
