/* It is the CRC-32 of zlib with the order of all bits reversed, so libdeflate can compute it. */
#include "remote/cksum.h"

#include <libdeflate.h>
#include <string.h>

#include "base/size.h"

static uint64_t reverse_each_byte(uint64_t word)
{
    word = (word >> 1 & 0x5555555555555555) | (word & 0x5555555555555555) << 1;
    word = (word >> 2 & 0x3333333333333333) | (word & 0x3333333333333333) << 2;
    return (word >> 4 & 0x0f0f0f0f0f0f0f0f) | (word & 0x0f0f0f0f0f0f0f0f) << 4;
}

void cksum_add(struct cksum *cksum, const void *data, size_t size)
{
    uint64_t words[512] = {0};

    for (size_t at = 0, step; at < size; at += step) {
        step = size_min(size - at, sizeof words);
        memcpy(words, (const unsigned char *)data + at, step);
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = reverse_each_byte(words[i]);
        cksum->state = libdeflate_crc32(cksum->state, words, step);
    }
    cksum->size += size;
}

uint32_t cksum_finish(struct cksum cksum)
{
    for (uint64_t size = cksum.size; size > 0; size >>= 8)
        cksum_add(&cksum, &(unsigned char){(unsigned char)size}, 1);
    return __builtin_bswap32((uint32_t)reverse_each_byte(cksum.state));
}
