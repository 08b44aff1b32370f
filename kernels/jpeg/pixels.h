/* From the coefficients of a JPEG to rows of RGB, in 16-bit arithmetic. Every ISA gives the same
 * bits, which are within a level or two of libjpeg's. */
#ifndef KERNELS_JPEG_PIXELS_H
#define KERNELS_JPEG_PIXELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cpu.h"

enum {
    DCT_SIDE = 8,
    DCT_TERMS = DCT_SIDE * DCT_SIDE,
    DCT_LANES = 32,
    DCT_GROUP_WIDTH = DCT_LANES * DCT_SIDE /* samples */
};

/* Blocks that lie side by side, one in each lane, with their terms in zigzag order. So decoding
 * needs no table of positions, and the transform no transposition. */
struct dct_group {
    int16_t terms[DCT_TERMS][DCT_LANES];
};

/* In the order of rows, each repeated in all lanes. */
struct dct_quantizers {
    uint16_t terms[DCT_TERMS][DCT_LANES];
};

/* The two rows of a plane of chroma that are nearest to a row of luma. They are the same row unless
 * chroma has half the height. */
struct chroma_rows {
    const uint8_t *near;
    const uint8_t *far;
};

struct ycc_row {
    const uint8_t *luma;
    struct chroma_rows chroma[2];
    size_t width;
    bool half_width;  /* of chroma */
    int16_t *scratch; /* of ycc_scratch_count(width) elements */
};

static inline size_t ycc_scratch_count(size_t width)
{
    return width + DCT_GROUP_WIDTH;
}

struct jpeg_kernels {
    /* Makes 8 rows of DCT_GROUP_WIDTH samples. */
    void (*inverse_dct)(uint8_t *out, size_t stride, const struct dct_group *group,
                        const struct dct_quantizers *quantizers);

    /* Interpolates chroma as libjpeg does, and makes a row of each of three planes that are
     * `plane_size` bytes apart. All rows are padded to a multiple of DCT_GROUP_WIDTH. */
    void (*to_rgb)(uint8_t *out, size_t plane_size, const struct ycc_row *row);
};

const struct jpeg_kernels *jpeg_kernels_for(enum isa isa);

extern const struct jpeg_kernels jpeg_kernels_avx2;
extern const struct jpeg_kernels jpeg_kernels_avx512;

#endif
