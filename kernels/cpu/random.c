#include "kernels/cpu/random.h"

#include <math.h>
#include <string.h>

static double unit(uint64_t bits, unsigned precision, double scale)
{
    return (double)(int64_t)(bits >> (64 - precision)) * scale;
}

void random_uniform(double *out, size_t count, uint64_t key, uint64_t first, unsigned precision)
{
    double scale = ldexp(1, -(int)precision);

    for (size_t i = 0; i < count; i++)
        out[i] = unit(random_bits(key, first + i), precision, scale);
}

/* Box and Muller: two uniform numbers give two normal ones. */
void random_normal(double *out, size_t count, uint64_t key, uint64_t first)
{
    for (size_t i = 0; i < count; i += 2) {
        double radius = sqrt(-2 * log(1 - unit(random_bits(key, first + i), 53, 0x1p-53)));
        double angle = 2 * M_PI * unit(random_bits(key, first + i + 1), 53, 0x1p-53);
        double pair[] = {radius * cos(angle), radius * sin(angle)};

        out[i] = pair[0];
        if (i + 1 < count)
            out[i + 1] = pair[1];
    }
}

void random_integers(void *out, size_t count, size_t size, uint64_t key, uint64_t first)
{
    unsigned char *bytes = out;
    uint64_t offset = first * size;

    for (size_t left = count * size, step; left > 0; left -= step, offset += step, bytes += step) {
        uint64_t bits = random_bits(key, offset / sizeof bits) >> offset % sizeof bits * 8;

        step = sizeof bits - offset % sizeof bits;
        step = step < left ? step : left;
        if (step == sizeof bits)
            memcpy(bytes, &bits, sizeof bits);
        else
            memcpy(bytes, &bits, step);
    }
}
