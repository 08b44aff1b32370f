/* The kernels of peak.h for one ISA. Define PEAK_NAME, PEAK_VECTOR_SIZE, PEAK_CHAINS (enough to
 * hide the latency, within the registers), and PEAK_STEP_F32 and PEAK_STEP_F64 (sum, one). */
#include "kernels/peak/peak.h"

typedef float f32_vector __attribute__((vector_size(PEAK_VECTOR_SIZE)));
typedef double f64_vector __attribute__((vector_size(PEAK_VECTOR_SIZE)));
typedef uint64_t u64_vector __attribute__((vector_size(PEAK_VECTOR_SIZE), may_alias));

enum {
    F32_LANES = PEAK_VECTOR_SIZE / sizeof(float),
    F64_LANES = PEAK_VECTOR_SIZE / sizeof(double),
    READ_STREAMS = 4 /* a core fetches ahead along each */
};

/* Each chain starts from a number of its own, or the compiler would make one of them all. */
#define PEAK_ARITHMETIC(name, vector, real, lanes, step)                                  \
    static double name(size_t rounds, double one)                                         \
    {                                                                                     \
        const vector ones = (vector){0} + (real)one;                                      \
        vector sums[PEAK_CHAINS];                                                         \
        double growth = 0;                                                                \
                                                                                          \
        for (unsigned i = 0; i < PEAK_CHAINS; i++)                                        \
            sums[i] = ones * (real)i;                                                     \
        for (size_t round = 0; round < rounds; round++) {                                 \
            _Pragma("GCC unroll 32") for (unsigned i = 0; i < PEAK_CHAINS; i++) sums[i] = \
                step(sums[i], ones);                                                      \
        }                                                                                 \
        for (unsigned i = 0; i < PEAK_CHAINS; i++) {                                      \
            for (unsigned lane = 0; lane < (lanes); lane++)                               \
                growth += sums[i][lane] - one * i;                                        \
        }                                                                                 \
        return growth;                                                                    \
    }

PEAK_ARITHMETIC(run_f32, f32_vector, float, F32_LANES, PEAK_STEP_F32)
PEAK_ARITHMETIC(run_f64, f64_vector, double, F64_LANES, PEAK_STEP_F64)

static uint64_t read_words(const void *data, size_t size)
{
    const u64_vector *vectors = data;
    size_t length = size / sizeof *vectors / READ_STREAMS;
    u64_vector sums = {0};
    uint64_t sum = 0;

    for (size_t i = 0; i < length; i++) {
        for (size_t stream = 0; stream < READ_STREAMS; stream++)
            sums += vectors[stream * length + i];
    }
    for (unsigned lane = 0; lane < F64_LANES; lane++)
        sum += sums[lane];
    return sum;
}

const struct peak_kernels PEAK_NAME = {
    {run_f32, (size_t)PEAK_CHAINS *F32_LANES},
    {run_f64, (size_t)PEAK_CHAINS *F64_LANES},
    read_words,
};
