/* Random numbers by counter: number i of a sequence is a hash of its key and i, so any part can be
 * made on any thread. The hash is the output function of SplitMix64. Not for secrets. */
#ifndef KERNELS_ARRAY_RANDOM_H
#define KERNELS_ARRAY_RANDOM_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t random_bits(uint64_t key, uint64_t index)
{
    uint64_t bits = key + (index + 1) * 0x9e3779b97f4a7c15;

    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* Numbers `first` to `first + count` of a sequence. */

/* Multiples of 2^-precision in [0, 1); `precision` is at most 53. */
void random_uniform(double *out, size_t count, uint64_t key, uint64_t first, unsigned precision);

/* Mean 0 and variance 1. */
void random_normal(double *out, size_t count, uint64_t key, uint64_t first);

/* Elements of `size` bytes, all of whose bits are random. */
void random_integers(void *out, size_t count, size_t size, uint64_t key, uint64_t first);

#endif
