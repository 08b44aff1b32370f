/* Loops that do nothing but arithmetic, or nothing but reading, to find the processor's limits. */
#ifndef KERNELS_PEAK_PEAK_H
#define KERNELS_PEAK_PEAK_H

#include <stddef.h>
#include <stdint.h>

#include "base/cpu.h"

enum {
    PEAK_READ_UNIT = 4096
};

struct peak_arithmetic {
    /* In each round, does one multiply-add on each of `sums` numbers, which adds `one` to it.
     * Returns by how much they have grown together. */
    double (*run)(size_t rounds, double one);
    size_t sums;
};

struct peak_kernels {
    struct peak_arithmetic f32;
    struct peak_arithmetic f64;

    /* The sum of the 64-bit words. They are aligned to 64 bytes, and come in whole units. */
    uint64_t (*read)(const void *data, size_t size);
};

const struct peak_kernels *peak_kernels_for(enum isa isa);

/* For peak.c. */
extern const struct peak_kernels peak_kernels_baseline;
extern const struct peak_kernels peak_kernels_avx2;
extern const struct peak_kernels peak_kernels_avx512;

#endif
