/* Every pair of types gives the portable code's bits. tests/tcat.bats holds that to NumPy. */
#include <math.h>
#include <string.h>

#include "base/size.h"
#include "kernels/array/convert.h"
#include "tests/conformance/suite.h"

/* Random bits, which for floats are mostly huge or tiny, and then halves where rounding matters. */
static void fill(void *data, enum dtype dtype, size_t count, bool with_nan)
{
    unsigned char *bytes = data;
    size_t size = dtype_size(dtype);

    for (size_t i = 0; i < count * size; i++)
        bytes[i] = (unsigned char)test_random(256);
    for (size_t i = 0; i < count; i++) {
        double value;

        convert(ISA_PORTABLE, DTYPE_F64, &value, dtype, bytes + i * size, 1);
        if (i % 2 == 0 && (with_nan || !isnan(value)))
            continue;
        value = (double)test_random(1200) / 2 - 200;
        convert(ISA_PORTABLE, dtype, bytes + i * size, DTYPE_F64, &value, 1);
    }
}

static void compare(enum isa isa, enum dtype to, enum dtype from, size_t count, bool with_nan)
{
    void *in = guarded_new(count * dtype_size(from));
    void *got = guarded_new(count * dtype_size(to));
    void *expected = guarded_new(count * dtype_size(to));

    fill(in, from, count, with_nan);
    CHECK(convert(isa, to, got, from, in, count) ==
          convert(ISA_PORTABLE, to, expected, from, in, count));
    CHECK(memcmp(got, expected, count * dtype_size(to)) == 0);
    guarded_free(in, count * dtype_size(from));
    guarded_free(got, count * dtype_size(to));
    guarded_free(expected, count * dtype_size(to));
}

size_t conform_convert(const struct variant *variant)
{
    static const size_t counts[] = {0, 1, 31, 32, 33, 2500};
    size_t comparisons = 0;

    for (enum dtype to = DTYPE_BOOL; variant->exact && to < DTYPE_COUNT; to++) {
        for (enum dtype from = DTYPE_BOOL; from < DTYPE_COUNT; from++) {
            for (size_t i = 0; i < 2 * COUNT_OF(counts); i++, comparisons++)
                compare(variant->isa, to, from, counts[i / 2], i % 2);
        }
    }
    return comparisons;
}
