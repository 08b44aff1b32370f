#include "kernels/blur/convolve.h"

#define WEIGH_VECTOR_SIZE 64

/* A shorter line, such as a tile of a sparse grid, would be done a sample at a time. */
enum {
    LEAST_SIZE = 2 * WEIGH_VECTOR_SIZE
};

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

void weigh_f32_avx512(void *out, const struct weighing *weighing, size_t count)
{
    (count * sizeof(float) < LEAST_SIZE ? weigh_f32_avx2 : weigh_f32)(out, weighing, count);
}

void weigh_f64_avx512(void *out, const struct weighing *weighing, size_t count)
{
    (count * sizeof(double) < LEAST_SIZE ? weigh_f64_avx2 : weigh_f64)(out, weighing, count);
}
