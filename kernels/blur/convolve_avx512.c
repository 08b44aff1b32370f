#include "kernels/blur/convolve.h"

#define CONVOLVE_VECTOR_SIZE 64

/* A shorter line, such as a tile of a sparse grid, would be done a sample at a time. */
enum {
    LEAST_SIZE = 2 * CONVOLVE_VECTOR_SIZE
};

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

void convolve_f32_avx512(void *out, const struct convolution *convolution, size_t count)
{
    (count * sizeof(float) < LEAST_SIZE ? convolve_f32_avx2 : convolve_f32)(out, convolution,
                                                                            count);
}

void convolve_f64_avx512(void *out, const struct convolution *convolution, size_t count)
{
    (count * sizeof(double) < LEAST_SIZE ? convolve_f64_avx2 : convolve_f64)(out, convolution,
                                                                             count);
}
