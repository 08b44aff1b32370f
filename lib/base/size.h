/* Arithmetic on sizes. Every size that comes from input passes through size_add or size_mul. */
#ifndef BASE_SIZE_H
#define BASE_SIZE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "tensorutils needs a 64-bit machine");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensorutils needs little-endian order");

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* No checked size exceeds this, so any fits an off_t and can be rounded up without wrapping. */
#define SIZE_LIMIT ((uint64_t)INT64_MAX)

/* These return whether the result is within SIZE_LIMIT. */
static inline bool size_add(uint64_t a, uint64_t b, uint64_t *sum)
{
    return !__builtin_add_overflow(a, b, sum) && *sum <= SIZE_LIMIT;
}

static inline bool size_mul(uint64_t a, uint64_t b, uint64_t *product)
{
    return !__builtin_mul_overflow(a, b, product) && *product <= SIZE_LIMIT;
}

static inline uint64_t size_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t size_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t size_clamp(uint64_t value, uint64_t low, uint64_t high)
{
    return size_max(low, size_min(value, high));
}

static inline uint64_t size_div_up(uint64_t value, uint64_t unit)
{
    return value / unit + (value % unit != 0);
}

static inline uint64_t size_round_up(uint64_t value, uint64_t unit)
{
    return size_div_up(value, unit) * unit;
}

static inline uint64_t size_round_down(uint64_t value, uint64_t unit)
{
    return value - value % unit;
}

#endif
