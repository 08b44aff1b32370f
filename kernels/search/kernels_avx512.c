/* With and without VNNI. */
#include <immintrin.h>

#define LOOPS_ISA ISA_AVX512
#define VECTOR_SIZE 64
#define PANEL_QUERIES 64
#include "kernels/search/loops.h"

#define MULTIPLY_BYTES(a, b) _mm512_maddubs_epi16((__m512i)(a), (__m512i)(b))
#define MULTIPLY_SHORTS(a, b) _mm512_madd_epi16((__m512i)(a), (__m512i)(b))
#include "kernels/search/short_sums.h"

typedef integers long_sum;
#define LONG_OFFSET 128
#define LONG_TARGET __attribute__((target("avx512vnni")))
#define ADD_PRODUCTS(sums, rows, queries) \
    _mm512_dpbusd_epi32((__m512i)(sums), (__m512i)(rows), (__m512i)(queries))
#include "kernels/search/long_sums.h"

KERNEL_INLINE uint64_t lane_mask(integers lanes)
{
    return _mm512_movepi32_mask((__m512i)lanes);
}

const struct search_kernels search_kernels_avx512 = {SEARCH_LOOPS, SEARCH_SHORT_SUMS};

const struct search_kernels search_kernels_vnni = {SEARCH_LOOPS, SEARCH_LONG_SUMS};
