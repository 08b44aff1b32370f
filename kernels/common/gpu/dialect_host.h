/* dialect.h in C. Host code uses the types of arguments, and the lens and ray formulas. Tests run
 * the kernels, one thread at a time, and there an access outside a region aborts. */
#ifndef KERNELS_COMMON_GPU_DIALECT_HOST_H
#define KERNELS_COMMON_GPU_DIALECT_HOST_H

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define DIALECT_HOST

#define STRUCT(name)          \
    typedef struct name name; \
    struct name
#define TYPE(tag) struct tag
#define FUNCTION static inline __attribute__((always_inline))
#define REGION(n) regions[n]
#define DOUBLE(literal) literal
#define UNFUSED

typedef unsigned int uint;
typedef int64_t wide;

typedef struct {
    uint x, y, z, w;
} quad;

enum word_access {
    WORD_LOAD,
    WORD_STORE,
    WORD_ATOMIC
};

typedef struct {
    uint *words;
    size_t count;
    void (*watch)(const uint *words, size_t count, enum word_access access); /* may be NULL */
} region;

struct host_kernel {
    size_t arguments_size;
    void (*thread)(uint index, const void *arguments, const region *regions);
};

/* Defines host_kernel_NAME. */
#define KERNEL(name, type)                                                         \
    static void name(uint index, type arguments, const region *regions);           \
    static void name##_thread(uint index, const void *data, const region *regions) \
    {                                                                              \
        name(index, *(const type *)data, regions);                                 \
    }                                                                              \
    const struct host_kernel host_kernel_##name = {sizeof(type), name##_thread};   \
    static void name(uint index, type arguments, const region *regions)

#define to_int(value) ((int)(value))
#define to_uint(value) ((uint)(value))
#define to_float(value) ((float)(value))
#define to_double(value) ((double)(value))
#define to_wide(value) ((wide)(value))

#define bit_count(word) ((uint)__builtin_popcount(word))
#define highest_bit(word) (31 - __builtin_clz(word))
#define float_abs fabsf
#define float_sqrt sqrtf
#define double_abs fabs
#define double_floor floor
#define double_sqrt sqrt

FUNCTION float float_from_bits(uint bits)
{
    float value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

FUNCTION uint float_bits(float value)
{
    uint bits;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

FUNCTION double double_from_bits(uint low, uint high)
{
    const uint halves[] = {low, high};
    double value;

    memcpy(&value, halves, sizeof value);
    return value;
}

FUNCTION uint double_half(double value, unsigned which)
{
    uint halves[2];

    memcpy(halves, &value, sizeof halves);
    return halves[which];
}

#define double_low(value) double_half(value, 0)
#define double_high(value) double_half(value, 1)

FUNCTION uint *words_at(region of, size_t index, size_t count, enum word_access access)
{
    assert(index + count <= of.count);
    if (of.watch)
        of.watch(of.words + index, count, access);
    return of.words + index;
}

FUNCTION uint load_word(region from, uint index)
{
    return *words_at(from, index, 1, WORD_LOAD);
}

FUNCTION void store_word(region to, uint index, uint word)
{
    *words_at(to, index, 1, WORD_STORE) = word;
}

FUNCTION quad load_quad(region from, uint index)
{
    quad value;

    memcpy(&value, words_at(from, (size_t)index * 4, 4, WORD_LOAD), sizeof value);
    return value;
}

FUNCTION void store_quad(region to, uint index, quad value)
{
    memcpy(words_at(to, (size_t)index * 4, 4, WORD_STORE), &value, sizeof value);
}

FUNCTION uint atomic_add(region in, uint index, uint word)
{
    return __atomic_fetch_add(words_at(in, index, 1, WORD_ATOMIC), word, __ATOMIC_RELAXED);
}

FUNCTION uint atomic_or(region in, uint index, uint word)
{
    return __atomic_fetch_or(words_at(in, index, 1, WORD_ATOMIC), word, __ATOMIC_RELAXED);
}

#endif
