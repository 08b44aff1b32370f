/* Packed pixels to sRGB: a curve for each channel, a matrix, tone mapping, and the curve of sRGB.
 *
 * The arithmetic is in f32 with no term fused, so every ISA gives the same bits. */
#ifndef KERNELS_COLOR_SRGB_H
#define KERNELS_COLOR_SRGB_H

#include <stddef.h>

#include "base/cpu.h"
#include "base/dtype.h"

/* A multiple of 255, so that a byte needs no interpolation. With this many, PQ is within 0.01% of
 * its formula above 1 cd/m^2. */
enum {
    CURVE_STEPS = 4 * 255
};

/* A function on 0 to 1, sampled at equal steps and interpolated. The last value is there twice. */
struct curve {
    float at[CURVE_STEPS + 2];
};

/* In linear light, 1 is the white of sRGB. The curves that take light are indexed by its square
 * root, which puts more samples where they bend. */
struct srgb_tables {
    bool is_linear; /* floats skip `decode`, and so may exceed 1 */
    struct curve decode[3];
    float matrix[3][3];

    /* For HLG: a gain by the luminance before the matrix. */
    bool has_system_gamma;
    float luminance[3];
    struct curve system_gain;

    /* If `peak` exceeds 1: a gain by the greatest channel after the matrix, over `peak`. */
    float peak;
    struct curve tone_gain;

    struct curve encode;
};

/* Pixels of u8 or f32: grey, grey and alpha, RGB or RGBA. Alpha is copied, and colours outside sRGB
 * are clipped. `out` may be `in`. */
void srgb_convert(enum isa isa, const struct srgb_tables *tables, enum dtype dtype,
                  unsigned channels, void *out, const void *in, size_t count);

/* Between that function and its kernels. */
typedef void srgb_kernel(const struct srgb_tables *tables, enum dtype dtype, unsigned channels,
                         void *out, const void *in, size_t count);
srgb_kernel srgb_portable;
srgb_kernel srgb_avx2;
srgb_kernel srgb_avx512;

#endif
