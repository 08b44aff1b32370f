#include "kernels/array/map_exact.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "kernels/array/convert.h"

static inline double double_from_bits(uint64_t bits)
{
    double value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t double_bits(double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Each half goes into the significand of a power of two, which is then subtracted: unlike a cast
 * from 64 bits, that vectorises. Flipping the sign bit of a signed integer adds 2^63. */
static void split_64(double *restrict high, double *restrict low, const uint64_t *restrict in,
                     size_t count, bool is_signed)
{
    const uint64_t bits_of_2p84 = UINT64_C(0x4530000000000000);
    const uint64_t bits_of_2p52 = UINT64_C(0x4330000000000000);
    uint64_t flip = (uint64_t)is_signed << 63;
    double offset = is_signed ? 0x1p84 + 0x1p63 : 0x1p84;

    for (size_t i = 0; i < count; i++) {
        high[i] = double_from_bits(bits_of_2p84 | (in[i] ^ flip) >> 32) - offset;
        low[i] = double_from_bits(bits_of_2p52 | (in[i] & UINT32_MAX)) - 0x1p52;
    }
}

void exact_split(double *restrict high, double *restrict low, enum dtype from,
                 const void *restrict in, size_t count)
{
    if (from == DTYPE_I64 || from == DTYPE_U64) {
        split_64(high, low, in, count, from == DTYPE_I64);
        return;
    }
    convert(ISA_PORTABLE, DTYPE_F64, low, from, in, count);
    for (size_t i = 0; i < count; i++) {
        high[i] = low[i] + 0x1.8p84 - 0x1.8p84; /* rounds to a multiple of 2^32 */
        low[i] -= high[i];
    }
}

size_t exact_join(double *restrict out, const double *restrict high, const double *restrict low,
                  size_t count)
{
    uint64_t errors = 0; /* their bits: an exact sum leaves +0 */
    size_t first = 0;

    for (size_t i = 0; i < count; i++) {
        out[i] = high[i] + low[i];
        errors |= double_bits(fabs(out[i] - high[i] - low[i]));
    }
    if (errors == 0)
        return count;
    while (out[first] - high[first] == low[first])
        first++;
    return first;
}
