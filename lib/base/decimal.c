/* Reading is by the method of Eisel and Lemire, and printing by Giulietti's Schubfach. Both
 * multiply by the leading 128 bits of a power of ten. */
#include "base/decimal.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 uint128;

enum {
    LEAST_POWER = -342,
    MOST_POWER = 324,
    MOST_EXACT_POWER = 55, /* 5^55 is the last to fit 128 bits */
    LEAD = 8,              /* zeros before the digits in struct spelled */
    LIMBS = 32,            /* of 32 bits: 2^1023 / 5^342 still has over 128 */
};

#define ALWAYS_INLINE inline __attribute__((always_inline))

#define ZEROS 0x3030303030303030U /* eight of them, as text */

/* The leading bits of each power, rounded down. */
static uint128 powers[MOST_POWER - LEAST_POWER + 1];
static atomic_bool have_powers;

static uint128 leading_bits(const uint32_t *limbs)
{
    int top = LIMBS - 1;
    uint128 bits = 0;

    while (limbs[top] == 0)
        top--;
    for (int i = top; i > top - 4; i--)
        bits = bits << 32 | limbs[i];

    int spare = __builtin_clz(limbs[top]);
    return bits << spare | (uint64_t)limbs[top - 4] >> (32 - spare);
}

/* Powers of ten have the same leading bits as those of five. */
static void compute_powers(void)
{
    uint32_t rising[LIMBS] = {[4] = 1};
    uint32_t falling[LIMBS] = {[LIMBS - 1] = 1U << 31};

    for (int power = 0; power <= -LEAST_POWER; power++) {
        uint64_t carry = 0;
        uint64_t remainder = 0;

        if (power <= MOST_POWER)
            powers[power - LEAST_POWER] = leading_bits(rising);
        powers[-power - LEAST_POWER] = leading_bits(falling);
        for (int up = 0, down = LIMBS - 1; up < LIMBS; up++, down--) {
            carry = (carry >> 32) + (uint64_t)rising[up] * 5;
            rising[up] = (uint32_t)carry;
            remainder = remainder << 32 | falling[down];
            falling[down] = (uint32_t)(remainder / 5);
            remainder %= 5;
        }
    }
    atomic_store_explicit(&have_powers, true, memory_order_release);
}

static inline uint128 power_of_ten(int power)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (!atomic_load_explicit(&have_powers, memory_order_acquire))
        pthread_once(&once, compute_powers);
    return powers[power - LEAST_POWER];
}

/* Rounded down, as is the next. */
static inline int log2_of_ten_to(int power)
{
    return (power * 1741647) >> 19;
}

static inline int log10_of_two_to(int power, bool times_three_quarters)
{
    return (power * 1262611 - (times_three_quarters ? 524031 : 0)) >> 22;
}

/* The upper 128 bits of the 192 in a product. */
static inline uint128 multiply_high(uint128 a, uint64_t b)
{
    return (a >> 64) * b + ((uint128)(uint64_t)a * b >> 64);
}

static const uint64_t tens[] = {
    1U,
    10U,
    100U,
    1000U,
    10000U,
    100000U,
    1000000U,
    10000000U,
    100000000U,
    1000000000U,
    10000000000U,
    100000000000U,
    1000000000000U,
    10000000000000U,
    100000000000000U,
    1000000000000000U,
    10000000000000000U,
    100000000000000000U,
    1000000000000000000U,
    10000000000000000000U,
};

static inline bool is_digit(char byte)
{
    return (unsigned char)(byte - '0') < 10;
}

/* The number in eight bytes that each hold a digit's value, the first byte the highest. */
static inline uint64_t join_digits(uint64_t bytes)
{
    bytes = (bytes * 10 + (bytes >> 8)) & 0x00ff00ff00ff00ffU;
    bytes = (bytes * 100 + (bytes >> 16)) & 0x0000ffff0000ffffU;
    return (uint32_t)(bytes * 10000 + (bytes >> 32));
}

/* Appends digits to *number, which wraps if there are too many. It takes eight bytes at a time, so
 * that numbers of changing length cost few mispredicted branches. */
static inline const char *scan_digits(const char *text, uint64_t *number)
{
    for (;; text += 8) {
        uint64_t bytes;

        memcpy(&bytes, text, sizeof bytes);
        bytes ^= ZEROS;
        uint64_t others = (bytes | (bytes + 0x7676767676767676U)) & 0x8080808080808080U;
        if (others) {
            int count = __builtin_ctzll(others) / 8;

            *number = *number * tens[count] + join_digits(bytes << 8 << (56 - 8 * count));
            return text + count;
        }
        *number = *number * tens[8] + join_digits(bytes);
    }
}

static inline const char *scan_exponent(const char *text, int64_t *power)
{
    bool negative = *text == '-';
    int64_t magnitude = 0;

    text += negative || *text == '+';
    if (!is_digit(*text))
        return NULL;
    for (; is_digit(*text) && magnitude < 10000; text++)
        magnitude = magnitude * 10 + *text - '0';
    *power += negative ? -magnitude : magnitude;
    return is_digit(*text) ? NULL : text;
}

/* The double nearest to digits * 10^power, unless that is in doubt. */
static inline bool round_to_double(uint64_t digits, int64_t power, double *value)
{
    static const double exact[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

    if (digits < tens[15] && power <= 0 && power >= -15) {
        *value = (double)(int64_t)digits / exact[-power];
        return true;
    }
    *value = 0;
    if (digits == 0 || power < LEAST_POWER || power > MOST_POWER)
        return digits == 0;

    int shift = __builtin_clzll(digits);
    uint128 product = multiply_high(power_of_ten((int)power), digits << shift);
    int top = (int)(product >> 127);
    uint64_t mantissa = (uint64_t)(product >> 64) >> (9 + top); /* with a bit to round by */
    int exponent = log2_of_ten_to((int)power) + 63 - shift + top + 1023;

    /* The product is short by less than 2, which matters only at half way between two doubles. */
    uint128 from_half_way = (product + 2 - ((uint128)1 << (73 + top))) << (54 - top);
    if (from_half_way <= (uint128)2 << (54 - top) || exponent < 1 || exponent > 2045)
        return false;
    uint64_t bits = ((uint64_t)(exponent - 1) << 52) + ((mantissa + 1) >> 1);
    memcpy(value, &bits, sizeof bits);
    return true;
}

static int64_t count_leading_zeros(const char *text, char mark)
{
    int64_t count = 0;

    for (; *text == '0' || *text == mark; text++)
        count += *text == '0';
    return count;
}

const char *decimal_scan(const char *text, char mark, double *value)
{
    static const double signs[] = {1, -1};
    bool negative = *text == '-';
    const char *start = text + (negative | (*text == '+'));
    uint64_t digits = 0;
    const char *whole_end = scan_digits(start, &digits);
    const char *end = whole_end;
    int64_t power = 0;

    if (*end == mark) {
        end = scan_digits(end + 1, &digits);
        power = whole_end + 1 - end;
    }
    int64_t count = whole_end - start - power;
    if (count == 0 || (count > 19 && count - count_leading_zeros(start, mark) > 19))
        return NULL;
    if ((*end | 0x20) == 'e')
        end = scan_exponent(end + 1, &power);
    if (!end || (end == whole_end && digits >> 53) || !round_to_double(digits, power, value))
        return NULL;
    *value *= signs[negative];
    return end;
}

/* The eight digits of a number below 10^8 as text, zeros before it included. */
static inline uint64_t split_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t high = (fours * 10486 >> 20) & 0x0000007f0000007fU; /* each by 100 */
    uint64_t twos = high | (fours - high * 100) << 16;

    high = (twos * 103 >> 10) & 0x000f000f000f000fU; /* each by 10 */
    return (high | (twos - high * 10) << 8) + ZEROS;
}

static inline char *print_eight(char *out, uint64_t number, int count)
{
    uint64_t text = split_digits(number) >> (64 - 8 * count);

    memcpy(out, &text, sizeof text);
    return out + count;
}

static inline int count_digits(uint64_t number)
{
    int estimate = (64 - __builtin_clzll(number | 1)) * 1233 >> 12;

    return estimate + ((number | 1) >= tens[estimate]);
}

/* Prints all `count` digits of a number. */
static inline char *print_digits(char *out, uint64_t number, int count)
{
    if (count <= 8)
        return print_eight(out, number, count);
    if (count > 16)
        out = print_eight(out, number / tens[16], count - 16);
    out = print_eight(out, number / tens[8] % tens[8], count > 16 ? 8 : count - 8);
    return print_eight(out, number % tens[8], 8);
}

char *decimal_print_u64(char *out, uint64_t value)
{
    return print_digits(out, value, count_digits(value));
}

char *decimal_print_i64(char *out, int64_t value)
{
    *out = '-';
    return decimal_print_u64(out + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* digits * 10^power */
struct decimal {
    uint64_t digits;
    int power;
};

/* The whole part of a product, made odd if there is a fraction. */
static inline uint64_t scale_to_odd(uint128 factor, uint64_t number)
{
    uint128 product = multiply_high(factor, number);

    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* The shortest decimal that rounds to mantissa * 2^exponent, and of those the nearest. At a power
 * of two, the neighbour below is closer than the one above. */
static ALWAYS_INLINE struct decimal shortest(uint64_t mantissa, int exponent, bool closer_below)
{
    int power = log10_of_two_to(exponent, closer_below);
    int shift = exponent + log2_of_ten_to(-power) + 1;
    uint128 factor = power_of_ten(-power) + (-power < 0 || -power > MOST_EXACT_POWER);

    /* The value and the ends of what rounds to it, in quarters of 10^power. */
    uint64_t value = scale_to_odd(factor, 4 * mantissa << shift);
    uint64_t low = scale_to_odd(factor, (4 * mantissa - 2 + closer_below) << shift) + mantissa % 2;
    uint64_t high = scale_to_odd(factor, (4 * mantissa + 2) << shift) - mantissa % 2;

    /* At most one multiple of ten lies between the ends, and at least one whole number. */
    uint64_t coarse = high / 40 * 10;
    uint64_t nearest = (value + 1 + value / 4 % 2) / 4;
    nearest += 4 * nearest < low;
    nearest -= 4 * nearest > high;

    /* Either is as likely, so a branch would often be mispredicted. */
    uint64_t takes_coarse = -(uint64_t)(4 * coarse >= low);
    return (struct decimal){(coarse & takes_coarse) | (nearest & ~takes_coarse), power};
}

/* Stand for digits, and are no number of 17. */
#define NOT_A_NUMBER UINT64_MAX
#define INFINITE (UINT64_MAX - 1)

/* `bits` are those of the magnitude, in a format with so many bits of fraction and this bias. */
static ALWAYS_INLINE void find_digits(struct spelled *spelled, size_t index, double value,
                                      uint64_t bits, int precision, int bias)
{
    double magnitude = fabs(value);
    uint64_t one = (uint64_t)1 << precision;
    uint64_t fraction = bits % one;
    int exponent = (int)(bits >> precision);
    struct decimal number = {isnan(value) ? NOT_A_NUMBER : INFINITE, 0};

    if (magnitude < 1e16 && magnitude == (double)(int64_t)magnitude)
        number.digits = (uint64_t)(int64_t)magnitude;
    else if (isfinite(value))
        number =
            shortest(exponent ? one + fraction : fraction,
                     (exponent ? exponent : 1) - bias - precision, fraction == 0 && exponent > 1);
    spelled->negative[index] = signbit(value);
    spelled->digits[index] = number.digits;
    spelled->point[index] = number.power;
}

/* Sixteen digits from four numbers below 10,000. */
static inline void spell_fours(char *text, const uint32_t *fours)
{
    typedef uint16_t pairs __attribute__((vector_size(16)));
    typedef uint32_t quads __attribute__((vector_size(16)));
    pairs wide;

    memcpy(&wide, fours, sizeof wide);
    pairs twos = wide / 100 | (pairs)((quads)(wide % 100) << 16);
    pairs ones = (twos / 10 | twos % 10 << 8) + 0x3030;
    memcpy(text, &ones, sizeof ones);
}

static void spell_digits(struct spelled *spelled, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int length = spelled->digits[i] < INFINITE ? count_digits(spelled->digits[i]) : 17;

        spelled->digits[i] *= tens[17 - length];
        spelled->point[i] += length;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t digits = spelled->digits[i];
        uint32_t upper = (uint32_t)(digits / tens[8]);
        uint32_t lower = (uint32_t)(digits % tens[8]);

        memset(spelled->text[i], '0', LEAD);
        spelled->text[i][LEAD] = (char)('0' + upper / 100000000);
        spelled->fours[i][0] = upper / 10000 % 10000;
        spelled->fours[i][1] = upper % 10000;
        spelled->fours[i][2] = lower / 10000;
        spelled->fours[i][3] = lower % 10000;
    }
    for (size_t i = 0; i < count; i++)
        spell_fours(spelled->text[i] + LEAD + 1, spelled->fours[i]);
}

static ALWAYS_INLINE void find_digits_f64(struct spelled *spelled, size_t index, double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);
    find_digits(spelled, index, value, bits & INT64_MAX, 52, 1023);
}

void decimal_spell_f64(struct spelled *spelled, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        find_digits_f64(spelled, i, values[i]);
    spell_digits(spelled, count);
}

void decimal_spell_f32(struct spelled *spelled, const float *values, size_t count)
{
    /* Of all floats this one alone has shortest digits that, read as a double and then narrowed,
     * give its neighbour. */
    const uint32_t rounds_twice = 0x15ae43fd;

    for (size_t i = 0; i < count; i++) {
        uint32_t bits;

        memcpy(&bits, &values[i], sizeof bits);
        if ((bits & INT32_MAX) == rounds_twice)
            find_digits_f64(spelled, i, values[i]);
        else
            find_digits(spelled, i, values[i], bits & INT32_MAX, 23, 127);
    }
    spell_digits(spelled, count);
}

/* Of 17 digits, those before the last zeros. */
static inline int count_needed(const char *digits)
{
    uint64_t halves[2];

    memcpy(halves, digits + 1, sizeof halves);
    size_t half = halves[1] != ZEROS;
    uint64_t others = halves[half] ^ ZEROS;
    return others ? 9 + 8 * (int)half - (__builtin_clzll(others) >> 3) : 1;
}

char *decimal_print_spelled(char *out, const struct spelled *spelled, size_t index)
{
    const char *digits = spelled->text[index] + LEAD;
    int exponent = spelled->point[index] - 1;
    bool scientific = exponent < -4 || exponent > 15;
    int point = scientific ? 1 : exponent + 1;
    int whole = point > 1 ? point : 1; /* characters before the point, a leading 0 included */
    int after = count_needed(digits) - point;

    if (spelled->digits[index] == NOT_A_NUMBER)
        return mempcpy(out, "nan", 3);
    *out = '-';
    out += spelled->negative[index];
    if (spelled->digits[index] == INFINITE)
        return mempcpy(out, "inf", 3);
    memcpy(out, digits + point - whole, 16);
    out[whole] = '.';
    memcpy(out + whole + 1, digits + point, 24);
    out += whole + (after > 0 ? after + 1 : 0);
    if (!scientific)
        return out;
    out[0] = 'e';
    out[1] = exponent < 0 ? '-' : '+';
    return print_eight(out + 2, (unsigned)abs(exponent), abs(exponent) < 100 ? 2 : 3);
}
