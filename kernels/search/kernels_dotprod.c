/* NEON with the dot products of Armv8.2. Without those, the portable kernels compile to NEON. */
#include <arm_neon.h>

#define LOOPS_ISA ISA_NEON
#define VECTOR_SIZE 16
#define PANEL_QUERIES 12 /* with 16, GCC runs out of registers */
#include "kernels/search/loops.h"

typedef int32x4_t long_sum; /* with `integers`, GCC copies each sum at each step */
#define LONG_OFFSET 0
#define LONG_TARGET
#define ADD_PRODUCTS(sums, rows, queries) vdotq_s32(sums, (int8x16_t)(rows), (int8x16_t)(queries))
#include "kernels/search/long_sums.h"

KERNEL_INLINE uint64_t lane_mask(integers lanes)
{
    return vaddvq_u32((uint32x4_t)lanes & (uint32x4_t){1, 2, 4, 8});
}

const struct search_kernels search_kernels_dotprod = {SEARCH_LOOPS, SEARCH_LONG_SUMS};
