/* The kernels of pixels.h, written once for every ISA. */
#ifndef KERNELS_JPEG_PIXELS_LOOPS_H
#define KERNELS_JPEG_PIXELS_LOOPS_H

#include "base/size.h"
#include "kernels/jpeg/pixels.h"
#include "kernels/jpeg/words.h"

enum {
    FRACTION_BITS = 5, /* of samples, which leaves room for 4 times their range */
    HALF = 1 << FRACTION_BITS >> 1,
    NEUTRAL = 128
};

/* The transform of Arai, Agui and Nakajima, whose inputs are scaled by `aan_scales`. */
KERNEL_INLINE void transform(words v[DCT_SIDE])
{
    const int16_t root2_less_1 = FRACTION(0.414213562);
    const int16_t cosine_less_1 = FRACTION(0.847759065); /* 2 cos(pi / 8) - 1 */
    const int16_t sine = FRACTION(0.765366865);          /* 2 sin(pi / 8) */
    words sum04 = v[0] + v[4];
    words gap04 = v[0] - v[4];
    words sum26 = v[2] + v[6];
    words gap26 = v[2] - v[6];
    words rotated = gap26 + times(gap26, root2_less_1) - sum26;
    words even[] = {sum04 + sum26, gap04 + rotated, gap04 - rotated, sum04 - sum26};

    words sum17 = v[1] + v[7];
    words gap17 = v[1] - v[7];
    words sum53 = v[5] + v[3];
    words gap53 = v[5] - v[3];
    words odd[DCT_SIDE / 2];

    odd[0] = sum17 + sum53;
    odd[1] = gap17 + times(gap17, cosine_less_1) - times(gap53, sine) - odd[0];
    odd[2] = sum17 - sum53 + times(sum17 - sum53, root2_less_1) - odd[1];
    odd[3] = gap53 + times(gap53, cosine_less_1) + times(gap17, sine) - odd[2];
    KERNEL_UNROLLED
    for (size_t i = 0; i < DCT_SIDE / 2; i++) {
        v[i] = even[i] + odd[i];
        v[DCT_SIDE - 1 - i] = even[i] - odd[i];
    }
}

/* Of the blocks from `lane` on. */
KERNEL_INLINE void transform_column(words out[DCT_SIDE][DCT_SIDE], const struct dct_group *group,
                                    size_t lane, const struct dct_quantizers *quantizers, size_t x)
{
    /* sqrt(2) cos(k pi / 16), but 1 for k = 0. */
    static const double aan_scales[] = {1, 1.387039845, 1.306562965, 1.175875602,
                                        1, 0.785694958, 0.541196100, 0.275899379};
    static const uint8_t zigzag[DCT_SIDE][DCT_SIDE] = {
        {0, 1, 5, 6, 14, 15, 27, 28},     {2, 4, 7, 13, 16, 26, 29, 42},
        {3, 8, 12, 17, 25, 30, 41, 43},   {9, 11, 18, 24, 31, 40, 44, 53},
        {10, 19, 23, 32, 39, 45, 52, 54}, {20, 22, 33, 38, 46, 51, 55, 60},
        {21, 34, 37, 47, 50, 56, 59, 61}, {35, 36, 48, 49, 57, 58, 62, 63},
    };
    words v[DCT_SIDE];

    /* The transform has a gain of 8, and the scales are halved to make them fractions. */
    KERNEL_UNROLLED
    for (size_t y = 0; y < DCT_SIDE; y++) {
        words term = load_words(&group->terms[zigzag[y][x]][lane]) *
                     load_words(quantizers->terms[y * DCT_SIDE + x]);

        v[y] = times(term << (FRACTION_BITS - 2), FRACTION(aan_scales[y] * aan_scales[x] / 2));
    }
    transform(v);
    KERNEL_UNROLLED
    for (size_t y = 0; y < DCT_SIDE; y++)
        out[y][x] = v[y];
}

KERNEL_INLINE void transform_row(uint8_t *out, const words in[DCT_SIDE])
{
    words v[DCT_SIDE];

    KERNEL_UNROLLED
    for (size_t x = 0; x < DCT_SIDE; x++)
        v[x] = in[x];
    v[0] += (NEUTRAL << FRACTION_BITS) + HALF;
    transform(v);
    KERNEL_UNROLLED
    for (size_t x = 0; x < DCT_SIDE; x++)
        v[x] = shift_down(v[x], FRACTION_BITS);
    store_eights(out, v);
}

static void inverse_dct(uint8_t *out, size_t stride, const struct dct_group *group,
                        const struct dct_quantizers *quantizers)
{
    KERNEL_ROLLED
    for (size_t lane = 0; lane < DCT_LANES; lane += WORDS) {
        words between[DCT_SIDE][DCT_SIDE];

        KERNEL_UNROLLED
        for (size_t x = 0; x < DCT_SIDE; x++)
            transform_column(between, group, lane, quantizers, x);
        KERNEL_ROLLED
        for (size_t y = 0; y < DCT_SIDE; y++)
            transform_row(out + y * stride + lane * DCT_SIDE, between[y]);
    }
}

/* Gives 4 times the distance of chroma from neutral. */
KERNEL_INLINE words blend(words near, words far)
{
    return near + near + near + far - 4 * NEUTRAL;
}

/* Repeats the samples at both ends. */
KERNEL_INLINE void blend_rows(int16_t *out, struct chroma_rows rows, size_t count)
{
    for (size_t i = 0; i < count; i += WORDS) {
        words blended = blend(load_bytes(rows.near + i), load_bytes(rows.far + i));

        memcpy(out + i, &blended, sizeof blended);
    }
    out[-1] = out[0];
    out[count] = out[count - 1];
}

/* Of the even pixels and of the odd ones: 16 times the distance from neutral, plus a half. */
struct chroma {
    words at[2];
};

/* Halves are rounded up and down in turn, as in libjpeg. */
KERNEL_INLINE struct chroma interpolate(const int16_t *blended)
{
    words own = load_words(blended);
    words most = own + own + own + 7;

    return (struct chroma){{most + load_words(blended - 1) + 1, most + load_words(blended + 1)}};
}

KERNEL_INLINE struct chroma separate(struct chroma_rows rows, size_t x)
{
    words near = load_words(rows.near + x);
    words far = load_words(rows.far + x);

    return (struct chroma){{(blend(near & UINT8_MAX, far & UINT8_MAX) << 2) + 8,
                            (blend(near >> 8, far >> 8) << 2) + 7}};
}

/* 2 * WORDS pixels. */
KERNEL_INLINE void convert(uint8_t *out, size_t plane_size, words luma, struct chroma cb,
                           struct chroma cr)
{
    const uint16_t whole = (uint16_t)~15U;
    words rgb[3][2];

    KERNEL_UNROLLED
    for (size_t i = 0; i < 2; i++) {
        words y = ((i == 0 ? luma & UINT8_MAX : luma >> 8) << FRACTION_BITS) + HALF;

        /* These have one fraction bit more, as their factors are halved. */
        words blue = (cb.at[i] & whole) << (FRACTION_BITS - 3);
        words red = (cr.at[i] & whole) << (FRACTION_BITS - 3);

        rgb[0][i] = y + times(red, FRACTION(1.402 / 2));
        rgb[1][i] = y - times(blue, FRACTION(0.344136 / 2)) - times(red, FRACTION(0.714136 / 2));
        rgb[2][i] = y + times(blue, FRACTION(1.772 / 2));
    }
    KERNEL_UNROLLED
    for (size_t plane = 0; plane < 3; plane++)
        store_pairs(out + plane * plane_size, shift_down(rgb[plane][0], FRACTION_BITS),
                    shift_down(rgb[plane][1], FRACTION_BITS));
}

static void to_rgb(uint8_t *out, size_t plane_size, const struct ycc_row *given)
{
    const struct ycc_row row = *given; /* no store can alias it */
    size_t pairs = size_div_up(row.width, 2);
    int16_t *cb = row.scratch + DCT_LANES;
    int16_t *cr = cb + size_round_up(pairs, DCT_LANES) + (size_t)2 * DCT_LANES;

    if (!row.half_width) {
        for (size_t x = 0; x < row.width; x += sizeof(words))
            convert(out + x, plane_size, load_words(row.luma + x), separate(row.chroma[0], x),
                    separate(row.chroma[1], x));
        return;
    }
    blend_rows(cb, row.chroma[0], pairs);
    blend_rows(cr, row.chroma[1], pairs);
    for (size_t i = 0; i < pairs; i += WORDS)
        convert(out + 2 * i, plane_size, load_words(row.luma + 2 * i), interpolate(cb + i),
                interpolate(cr + i));
}

#endif
