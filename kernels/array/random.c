#include "kernels/array/random.h"

#include <math.h>
#include <pthread.h>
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

/* The ziggurat of Marsaglia and Tsang: layers of equal area cover half of the normal density, and a
 * point in the part of a layer that lies wholly under the curve, as 99% do, needs no more work. */
enum {
    LAYERS = 256
};

/* Where the tail begins, and the area of a layer. They make the top layer end at the peak. */
#define TAIL_START 3.6541528853610088
#define LAYER_AREA 0.00492867323397466

/* Layer i reaches out to widths[i], and from heights[i] up to heights[i + 1]. Layer 0 is as wide as
 * it would be if the tail were a rectangle. */
static double widths[LAYERS + 1];
static double heights[LAYERS + 1];

static double density(double x)
{
    return exp(-x * x / 2);
}

static void build_layers(void)
{
    widths[0] = LAYER_AREA / density(TAIL_START);
    widths[1] = TAIL_START;
    for (size_t i = 1; i < LAYERS; i++) {
        heights[i] = density(widths[i]);
        if (i + 1 < LAYERS)
            widths[i + 1] = sqrt(-2 * log(heights[i] + LAYER_AREA / widths[i]));
    }
    heights[LAYERS] = 1;
}

/* In (0, 1]. Each call hashes *bits again, so that retries leave the main sequence alone. */
static double draw_again(uint64_t *bits)
{
    *bits = random_bits(*bits, 0);
    return 1 - unit(*bits, 53, 0x1p-53);
}

static double tail(uint64_t bits)
{
    for (;;) {
        double excess = -log(draw_again(&bits)) / TAIL_START;

        if (-2 * log(draw_again(&bits)) > excess * excess)
            return TAIL_START + excess;
    }
}

/* The low bits choose the layer, and the high ones, signed, the position across it. */
static double normal(uint64_t bits)
{
    for (;; bits = random_bits(bits, 0)) {
        size_t layer = bits % LAYERS;
        double x = (double)((int64_t)bits >> 11) * 0x1p-52 * widths[layer];

        if (fabs(x) < widths[layer + 1])
            return x;
        if (layer == 0)
            return copysign(tail(bits), x);
        if (heights[layer] + draw_again(&bits) * (heights[layer + 1] - heights[layer]) < density(x))
            return x;
    }
}

void random_normal(double *out, size_t count, uint64_t key, uint64_t first)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, build_layers);
    for (size_t i = 0; i < count; i++)
        out[i] = normal(random_bits(key, first + i));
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
