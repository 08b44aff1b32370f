#define CONVOLVE_VECTOR_SIZE 32

#define CONVOLVE_NAME convolve_f32_avx2
#define CONVOLVE_REAL float
#define CONVOLVE_BITS int32_t
#include "kernels/blur/convolve_lines.h"

#define CONVOLVE_NAME convolve_f64_avx2
#define CONVOLVE_REAL double
#define CONVOLVE_BITS int64_t
#include "kernels/blur/convolve_lines.h"
