#include "kernels/array/convert.h"

#include "base/size.h"
#include "kernels/common/half.h"

/* Most pairs of types go by way of this many doubles, which stay in the level 1 cache. */
enum {
    STEP = 1024
};

/* clang-format off */

/* Sets each out[i] to an expression of x, which is in[i]. */
#define MAP(out_type, in_type, expression)                          \
    for (size_t i = 0; i < count; i++) {                            \
        in_type x = ((const in_type *)in)[i];                       \
        ((out_type *)out)[i] = (out_type)(expression);              \
    }

/* The body of a switch on `from` that casts every type to `type`. */
#define CASES_CASTING_TO(type)                                      \
    case DTYPE_BOOL: MAP(type, uint8_t, x != 0) break;              \
    case DTYPE_U8: MAP(type, uint8_t, x) break;                     \
    case DTYPE_I8: MAP(type, int8_t, x) break;                      \
    case DTYPE_U16: MAP(type, uint16_t, x) break;                   \
    case DTYPE_I16: MAP(type, int16_t, x) break;                    \
    case DTYPE_U32: MAP(type, uint32_t, x) break;                   \
    case DTYPE_I32: MAP(type, int32_t, x) break;                    \
    case DTYPE_U64: MAP(type, uint64_t, x) break;                   \
    case DTYPE_I64: MAP(type, int64_t, x) break;                    \
    case DTYPE_F16: MAP(type, uint16_t, float_from_f16(x)) break;   \
    case DTYPE_BF16: MAP(type, uint16_t, float_from_bf16(x)) break; \
    case DTYPE_F32: MAP(type, float, x) break;                      \
    default: MAP(type, double, x) break;

/* clang-format on */

static void to_floats(void *restrict out, enum dtype from, const void *restrict in, size_t count)
{
    switch (from) {
        CASES_CASTING_TO(float)
    }
}

static void to_doubles(void *restrict out, enum dtype from, const void *restrict in, size_t count)
{
    switch (from) {
        CASES_CASTING_TO(double)
    }
}

/* For bounds within 32 bits. Adding 1.5 * 2^52 rounds, in a form that compilers vectorise. */
static inline double saturate(double x, double low, double high)
{
    x = isnan(x) ? 0 : x;
    x = x < low ? low : x;
    x = x > high ? high : x;
    return x + 0x1.8p52 - 0x1.8p52;
}

static inline int64_t saturate_i32(int64_t x)
{
    x = x < INT32_MIN ? INT32_MIN : x;
    return x > INT32_MAX ? INT32_MAX : x;
}

static inline int64_t saturate_i64(double x)
{
    if (fabs(x) < 0x1p63)
        return (int64_t)rint(x);
    if (isnan(x))
        return 0;
    return x < 0 ? INT64_MIN : INT64_MAX;
}

static inline uint64_t saturate_u64(double x)
{
    if (x >= 0x1p64)
        return UINT64_MAX;
    return x > 0 ? (uint64_t)rint(x) : 0;
}

static void from_doubles(enum dtype to, void *restrict out, const void *restrict in, size_t count)
{
    /* clang-format off */
    switch (to) {
    case DTYPE_BOOL: MAP(uint8_t, double, x != 0) break;
    case DTYPE_U8:   MAP(uint8_t, double, saturate(x, 0, UINT8_MAX)) break;
    case DTYPE_I8:   MAP(int8_t, double, saturate(x, INT8_MIN, INT8_MAX)) break;
    case DTYPE_U16:  MAP(uint16_t, double, saturate(x, 0, UINT16_MAX)) break;
    case DTYPE_I16:  MAP(int16_t, double, saturate(x, INT16_MIN, INT16_MAX)) break;
    case DTYPE_U32:  MAP(uint32_t, double, saturate(x, 0, UINT32_MAX)) break;
    case DTYPE_I32:  MAP(int32_t, double, saturate(x, INT32_MIN, INT32_MAX)) break;
    case DTYPE_U64:  MAP(uint64_t, double, saturate_u64(x)) break;
    case DTYPE_I64:  MAP(int64_t, double, saturate_i64(x)) break;
    case DTYPE_F16:  MAP(uint16_t, double, f16_from_float(float_rounded_to_odd(x))) break;
    default:         MAP(uint16_t, double, bf16_from_float(float_rounded_to_odd(x))) break;
    }
    /* clang-format on */
}

/* A double for a 64-bit integer that rounds to bf16 as the integer would: the low bits that a
 * double might lose are folded into one that it keeps. */
static inline double sticky_double(uint64_t magnitude)
{
    const uint64_t low = 0x7ff;

    if (magnitude >> 53 && magnitude & low)
        magnitude = (magnitude & ~low) | (low + 1);
    return (double)magnitude;
}

static inline uint16_t bf16_from_integer(bool negative, uint64_t bits)
{
    double magnitude = sticky_double(negative ? -bits : bits);

    return bf16_from_float(float_rounded_to_odd(negative ? -magnitude : magnitude));
}

#define PAIR(to, from) ((to)*DTYPE_COUNT + (from))

/* The pairs that doubles would make inexact, and those on hot paths. Returns whether it was one. */
static bool convert_directly(enum dtype to, void *restrict out, enum dtype from,
                             const void *restrict in, size_t count)
{
    /* clang-format off */
    switch (PAIR(to, from)) {
    case PAIR(DTYPE_I64, DTYPE_U64):  MAP(int64_t, uint64_t, size_min(x, INT64_MAX)) break;
    case PAIR(DTYPE_U64, DTYPE_I64):  MAP(uint64_t, int64_t, x < 0 ? 0 : x) break;
    case PAIR(DTYPE_BF16, DTYPE_U64): MAP(uint16_t, uint64_t, bf16_from_integer(false, x)) break;
    case PAIR(DTYPE_BF16, DTYPE_I64): MAP(uint16_t, uint64_t, bf16_from_integer(x >> 63, x)) break;
    case PAIR(DTYPE_BOOL, DTYPE_F32): MAP(uint8_t, float, x != 0) break;
    case PAIR(DTYPE_U8, DTYPE_BOOL):  MAP(uint8_t, uint8_t, x != 0) break;
    case PAIR(DTYPE_I16, DTYPE_U8):   MAP(int16_t, uint8_t, x) break;
    case PAIR(DTYPE_I16, DTYPE_I8):   MAP(int16_t, int8_t, x) break;
    case PAIR(DTYPE_I64, DTYPE_I32):  MAP(int64_t, int32_t, x) break;
    case PAIR(DTYPE_I32, DTYPE_I64):  MAP(int32_t, int64_t, saturate_i32(x)) break;
    case PAIR(DTYPE_F16, DTYPE_F32):  MAP(uint16_t, float, f16_from_float(x)) break;
    case PAIR(DTYPE_BF16, DTYPE_F32): MAP(uint16_t, float, bf16_from_float(x)) break;
    default: return false;
    }
    /* clang-format on */
    return true;
}

static bool has_nan(const double *values, size_t count)
{
    double found = 0;

    for (size_t i = 0; i < count; i++)
        found = isnan(values[i]) ? 1 : found;
    return found != 0;
}

static bool convert_through_doubles(enum dtype to, char *out, enum dtype from, const char *in,
                                    size_t count)
{
    bool may_lose_nan = dtype_is_float(from) && !dtype_is_float(to) && to != DTYPE_BOOL;
    bool lost_nan = false;
    double widened[STEP];

    for (size_t at = 0; at < count; at += STEP) {
        size_t step = size_min(count - at, STEP);
        const void *part = in + at * dtype_size(from);
        const double *values = from == DTYPE_F64 ? part : widened;

        if (from != DTYPE_F64)
            to_doubles(widened, from, part, step);
        from_doubles(to, out + at * dtype_size(to), values, step);
        lost_nan |= may_lose_nan && has_nan(values, step);
    }
    return lost_nan;
}

static bool convert_portable(enum dtype to, void *out, enum dtype from, const void *in,
                             size_t count)
{
    if (to == from)
        memcpy(out, in, count * dtype_size(to));
    else if (to == DTYPE_F32)
        to_floats(out, from, in, count);
    else if (to == DTYPE_F64)
        to_doubles(out, from, in, count);
    else if (!convert_directly(to, out, from, in, count))
        return convert_through_doubles(to, out, from, in, count);
    return false;
}

bool convert(enum isa isa, enum dtype to, void *out, enum dtype from, const void *in, size_t count)
{
    bool lost_nan = false;
    size_t done = 0;

#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX2))
        done = convert_avx2(to, out, from, in, count, &lost_nan);
#else
    (void)isa;
#endif
    if (done < count)
        lost_nan |= convert_portable(to, (char *)out + done * dtype_size(to), from,
                                     (const char *)in + done * dtype_size(from), count - done);
    return lost_nan;
}

void swap_bytes(void *data, size_t count, size_t element_size)
{
    const void *in = data;
    void *out = data;

    if (element_size == sizeof(uint16_t))
        MAP(uint16_t, uint16_t, __builtin_bswap16(x))
    else if (element_size == sizeof(uint32_t))
        MAP(uint32_t, uint32_t, __builtin_bswap32(x))
    else if (element_size == sizeof(uint64_t))
        MAP(uint64_t, uint64_t, __builtin_bswap64(x))
}
