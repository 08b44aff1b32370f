#include <immintrin.h>

#define PEAK_NAME peak_kernels_avx2
#define PEAK_VECTOR_SIZE 32
#define PEAK_CHAINS 12
#define PEAK_STEP_F32(sum, one) _mm256_fmadd_ps(one, one, sum)
#define PEAK_STEP_F64(sum, one) _mm256_fmadd_pd(one, one, sum)
#include "kernels/peak/peak_loops.h"
