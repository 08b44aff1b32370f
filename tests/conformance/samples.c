#include "tests/conformance/samples.h"

#include <math.h>
#include <string.h>

#include "kernels/array/convert.h"

static double random_sample(enum dtype dtype, unsigned largest, size_t count)
{
    static const double specials[] = {NAN, -NAN, INFINITY, -INFINITY, -0.0};

    if (!dtype_is_float(dtype))
        return (double)(test_random(3) == 0 ? test_random(2) * largest : test_random(largest + 1));
    return test_random(2 * count) == 0 ? specials[test_random(5)]
                                       : (double)test_random(1U << 24) * 0x1.4p-24 - 0.125;
}

void *samples_new(enum dtype dtype, unsigned largest, size_t count)
{
    char *data = guarded_new(count * dtype_size(dtype));

    for (size_t i = 0; i < count; i++) {
        double value = random_sample(dtype, largest, count);

        convert(ISA_PORTABLE, dtype, data + i * dtype_size(dtype), DTYPE_F64, &value, 1);
    }
    return data;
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
    for (size_t at = 0; at < size; at += dtype_size(dtype)) {
        double a;
        double b;

        convert(ISA_PORTABLE, DTYPE_F64, &a, dtype, (const char *)got + at, 1);
        convert(ISA_PORTABLE, DTYPE_F64, &b, dtype, (const char *)expected + at, 1);
        CHECK(a == b || (isnan(a) && isnan(b)) ||
              fabs(a - b) <= (dtype_is_float(dtype) ? 1e-5 * fmax(fabs(b), 1) : 1));
    }
}
