#include "tests/conformance/samples.h"

#include <math.h>
#include <string.h>

#include "base/size.h"
#include "kernels/array/convert.h"

static double random_sample(enum dtype dtype, unsigned largest, size_t count)
{
    static const double specials[] = {NAN, -NAN, INFINITY, -INFINITY, -0.0};

    if (!dtype_is_float(dtype))
        return (double)(test_random(3) == 0 ? test_random(2) * largest : test_random(largest + 1));
    return test_random(2 * count) == 0 ? specials[test_random(5)]
                                       : (double)test_random(1U << 24) * 0x1.4p-24 - 0.125;
}

void *samples_from(enum dtype dtype, double *values, size_t count)
{
    void *samples = guarded_new(count * dtype_size(dtype));

    convert(ISA_PORTABLE, dtype, samples, DTYPE_F64, values, count);
    free(values);
    return samples;
}

double *samples_to_doubles(enum dtype dtype, const void *samples, size_t count)
{
    double *values = allocate(count, sizeof *values);

    CHECK(values);
    convert(ISA_PORTABLE, DTYPE_F64, values, dtype, samples, count);
    return values;
}

void *samples_new(enum dtype dtype, unsigned largest, size_t count)
{
    double *values = allocate(count, sizeof *values);

    CHECK(values);
    for (size_t i = 0; i < count; i++)
        values[i] = random_sample(dtype, largest, count);
    return samples_from(dtype, values, count);
}

void *samples_within(const void *plane, size_t row_size, struct span reach)
{
    char *copy = guarded_new((reach.first + reach.count) * row_size);
    size_t start = reach.first * row_size;

    memcpy(copy + start, (const char *)plane + start, reach.count * row_size);
    return copy;
}

void samples_compare(bool exact, enum dtype dtype, const void *got, const void *expected,
                     size_t size)
{
    if (exact) {
        CHECK(memcmp(got, expected, size) == 0);
        return;
    }

    size_t count = size / dtype_size(dtype);
    double *a = samples_to_doubles(dtype, got, count);
    double *b = samples_to_doubles(dtype, expected, count);
    bool is_float = dtype_is_float(dtype);

    for (size_t i = 0; i < count; i++)
        CHECK(a[i] == b[i] || (isnan(a[i]) && isnan(b[i])) ||
              fabs(a[i] - b[i]) <= (is_float ? 1e-5 * fmax(fabs(b[i]), 1) : 1));
    free(a);
    free(b);
}
