#define WEIGH_VECTOR_SIZE 32

#define WEIGH_NAME weigh_f32_avx2
#define WEIGH_REAL float
#define WEIGH_BITS int32_t
#include "kernels/blur/convolve_lines.h"

#define WEIGH_NAME weigh_f64_avx2
#define WEIGH_REAL double
#define WEIGH_BITS int64_t
#include "kernels/blur/convolve_lines.h"
