/* For convert_check.c and convert_avx2.c: one loop, which each compiles for its ISA. */
#ifndef KERNELS_ARRAY_CONVERT_BITS_H
#define KERNELS_ARRAY_CONVERT_BITS_H

#include <stddef.h>
#include <stdint.h>

#define RETURN_OR_OF_SUMS(type)                                               \
    do {                                                                      \
        type all = 0;                                                         \
        for (size_t i = 0; i < count; i++)                                    \
            all |= (type)((((const type *)in)[i] & (type)mask) + (type)bias); \
        return all;                                                           \
    } while (0)

/* The bits that are set in (x & mask) + bias, modulo the width of x, for any element x. */
static inline uint64_t or_of_sums(const void *in, size_t element_size, size_t count, uint64_t mask,
                                  uint64_t bias)
{
    if (element_size == sizeof(uint8_t))
        RETURN_OR_OF_SUMS(uint8_t);
    if (element_size == sizeof(uint16_t))
        RETURN_OR_OF_SUMS(uint16_t);
    if (element_size == sizeof(uint32_t))
        RETURN_OR_OF_SUMS(uint32_t);
    RETURN_OR_OF_SUMS(uint64_t);
}

uint64_t or_of_sums_avx2(const void *in, size_t element_size, size_t count, uint64_t mask,
                         uint64_t bias);

#endif
