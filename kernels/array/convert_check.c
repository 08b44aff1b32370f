/* Each search first tests many elements at once, in a loop that compilers vectorise. */
#include "kernels/array/convert_check.h"

#include <float.h>
#include <math.h>
#include <stdint.h>

#include "base/size.h"
#include "kernels/array/convert.h"
#include "kernels/array/convert_bits.h"

/* Elements that are tested at once, within the level 1 cache. */
enum {
    STEP = 1024
};

long double convert_element(enum dtype dtype, const void *data, size_t index)
{
    double value;

    if (dtype == DTYPE_I64)
        return (long double)((const int64_t *)data)[index];
    if (dtype == DTYPE_U64)
        return (long double)((const uint64_t *)data)[index];
    convert(ISA_PORTABLE, DTYPE_F64, &value, dtype, (const char *)data + index * dtype_size(dtype),
            1);
    return value;
}

/* An integer type holds values up to 2^bits - 1, and if it is signed down to -2^bits. */
static unsigned magnitude_bits(enum dtype dtype)
{
    return 8 * (unsigned)dtype_size(dtype) - dtype_is_signed(dtype);
}

static uint64_t scan_bits(enum isa isa, enum dtype dtype, const void *in, size_t count,
                          uint64_t mask, uint64_t bias)
{
#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX2))
        return or_of_sums_avx2(in, dtype_size(dtype), count, mask, bias);
#else
    (void)isa;
#endif
    return or_of_sums(in, dtype_size(dtype), count, mask, bias);
}

/* Whether all lie in [0, 2^bits), or with `negatives` in [-2^bits, 2^bits). */
static bool integers_within(enum isa isa, enum dtype dtype, const void *in, size_t count,
                            unsigned bits, bool negatives)
{
    uint64_t bias = negatives ? UINT64_C(1) << bits : 0;

    return bits + negatives >= 8 * dtype_size(dtype) ||
           scan_bits(isa, dtype, in, count, UINT64_MAX, bias) >> (bits + negatives) == 0;
}

bool convert_integers_within(enum dtype dtype, const void *in, size_t count, unsigned bits)
{
    return integers_within(ISA_PORTABLE, dtype, in, count, bits, dtype_is_signed(dtype));
}

static uint64_t sign_bit(enum dtype dtype)
{
    return UINT64_C(1) << (8 * dtype_size(dtype) - 1);
}

/* Whether all magnitudes are below `limit`, rounded to their type. Their bits are ordered as they
 * are, with NaN last, so the bias carries into the sign bit of any that is not. */
static bool floats_below(enum isa isa, enum dtype dtype, const void *in, size_t count, double limit)
{
    uint64_t sign = sign_bit(dtype);
    uint64_t limit_bits = 0; /* little-endian, as all payloads are */

    convert(ISA_PORTABLE, dtype, &limit_bits, DTYPE_F64, &limit, 1);
    return (scan_bits(isa, dtype, in, count, sign - 1, sign - limit_bits) & sign) == 0;
}

/* For floats it may also be false where one is very near an end of the range. */
static bool surely_in_range(enum isa isa, enum dtype to, enum dtype from, const void *in,
                            size_t count)
{
    unsigned bits = magnitude_bits(to);

    if (!dtype_is_float(from))
        return integers_within(isa, from, in, count, (unsigned)size_min(bits, magnitude_bits(from)),
                               dtype_is_signed(to) && dtype_is_signed(from));
    return floats_below(isa, from, in, count, ldexp(1, (int)bits) - 1) &&
           (dtype_is_signed(to) || !(scan_bits(isa, from, in, count, sign_bit(from), 0)));
}

/* For up to STEP elements. */
static size_t first_out_of_range(enum dtype to, enum dtype from, const void *in, size_t count)
{
    long double end = ldexpl(1, (int)magnitude_bits(to));
    long double low = dtype_is_signed(to) ? -end : 0;
    double values[STEP];

    convert(ISA_PORTABLE, DTYPE_F64, values, from, in, count);
    for (size_t i = 0; i < count; i++) {
        long double value = dtype_is_float(from) ? rint(values[i]) : convert_element(from, in, i);

        if (!(value >= low && value < end))
            return i;
    }
    return count;
}

size_t convert_find_out_of_range(enum isa isa, enum dtype to, enum dtype from, const void *in,
                                 size_t count)
{
    for (size_t at = 0; at < count && to != DTYPE_BOOL && from != DTYPE_BOOL; at += STEP) {
        const char *part = (const char *)in + at * dtype_size(from);
        size_t step = size_min(count - at, STEP);
        size_t first = surely_in_range(isa, to, from, part, step)
                           ? step
                           : first_out_of_range(to, from, part, step);

        if (first < step)
            return at + first;
    }
    return count;
}

size_t convert_find_rounded(enum dtype from, const void *in, size_t count)
{
    const uint64_t *values = in;
    bool is_signed = from == DTYPE_I64;

    for (size_t at = 0; at < count && (is_signed || from == DTYPE_U64); at += STEP) {
        size_t step = size_min(count - at, STEP);

        if (convert_integers_within(from, values + at, step, DBL_MANT_DIG))
            continue;
        for (size_t i = at; i < at + step; i++) {
            uint64_t magnitude = is_signed && values[i] >> 63 ? -values[i] : values[i];

            if (magnitude > 0 && magnitude >> __builtin_ctzll(magnitude) >> DBL_MANT_DIG)
                return i;
        }
    }
    return count;
}
