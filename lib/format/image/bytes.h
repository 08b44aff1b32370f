/* Unsigned numbers of up to 8 bytes in file headers, at any alignment. */
#ifndef FORMAT_BYTES_H
#define FORMAT_BYTES_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t load_big_endian(const unsigned char *bytes, size_t size)
{
    uint64_t number = 0;

    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

static inline uint64_t load_little_endian(const unsigned char *bytes, size_t size)
{
    uint64_t number = 0;

    for (size_t i = size; i-- > 0;)
        number = number << 8 | bytes[i];
    return number;
}

static inline void store_little_endian(unsigned char *bytes, size_t size, uint64_t number)
{
    for (size_t i = 0; i < size; i++, number >>= 8)
        bytes[i] = (unsigned char)number;
}

#endif
