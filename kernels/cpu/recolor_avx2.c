/* The kernels on lines, and the two conversions that are done in one go. */
#include <immintrin.h>
#include <string.h>

#include "kernels/cpu/recolor_lines.h"

enum {
    BLOCK = 32, /* pixels that are decoded together */
    HALF = 16   /* bytes in half a vector, which is as far as a shuffle reaches */
};

/* The even pixels of a block and the odd ones are a vector each, so each lane of chroma serves the
 * same lane of both. Chroma's samples are `near` (which the first channel needs) and `far`. */
struct decoder {
    __m256i luma_weight;
    __m256i first_weight;
    __m256i green_weights[2];
    __m256i third_weight;
    __m256i biases[3];
    __m256i blends[2]
                  [2]; /* for even and odd pixels: the neighbour's weight, and the sample's own */
    __m256i orders[3];
    __m256i thirds[2];
};

KERNEL_INLINE __m256i load_both(const void *half)
{
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(half));
}

static __m256i weight_of(const struct sum *sum, unsigned source)
{
    for (unsigned term = 0; term < sum->terms; term++) {
        if (sum->sources[term] == source)
            return _mm256_set1_epi16(sum->fixed_weights[term]);
    }
    return _mm256_setzero_si256();
}

KERNEL_INLINE struct decoder make_decoder(const struct recipe *recipe, unsigned channels)
{
    /* Packing leaves 8 even pixels before 8 odd ones. For three channels, each sample goes to the
     * place that it has in whichever third of the 48 bytes it lands in. */
    static const int8_t orders[][HALF] = {
        {0, 13, 3, 8, 6, 11, 1, 14, 4, 9, 7, 12, 2, 15, 5, 10},
        {10, 0, 13, 3, 8, 6, 11, 1, 14, 4, 9, 7, 12, 2, 15, 5},
        {5, 10, 0, 13, 3, 8, 6, 11, 1, 14, 4, 9, 7, 12, 2, 15},
        {0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15},
    };
    static const int8_t thirds[HALF + 1] = {0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0};
    const struct sum *mixes = recipe->mixes;
    const struct sum *sums = recipe->across[0][1].sums;
    unsigned near = recipe->problem.out.is_bgr ? 1 : 2;
    struct decoder decoder = {
        .luma_weight = weight_of(&mixes[0], 0),
        .first_weight = weight_of(&mixes[0], near),
        .green_weights = {weight_of(&mixes[1], near), weight_of(&mixes[1], 3 - near)},
        .third_weight = weight_of(&mixes[2], 3 - near),
        .blends = {{weight_of(&sums[0], 0), weight_of(&sums[0], 1)},
                   {weight_of(&sums[1], 2), weight_of(&sums[1], 1)}},
        .thirds = {load_both(thirds + 1), load_both(thirds)},
    };

    for (unsigned i = 0; i < 3; i++) {
        decoder.biases[i] =
            _mm256_set1_epi16((int16_t)(mixes[i].fixed_bias + (FIXED_CENTRE << FIXED_FRACTION)));
        decoder.orders[i] = load_both(orders[channels == 3 ? i : 3]);
    }
    return decoder;
}

KERNEL_INLINE __m256i chroma_at(const struct decoder *decoder, const int16_t *line, unsigned parity,
                                bool blends)
{
    __m256i own = _mm256_load_si256((const void *)line);

    if (!blends)
        return own;

    __m256i neighbour = _mm256_loadu_si256((const void *)(parity ? line + 1 : line - 1));
    return _mm256_add_epi16(_mm256_mulhrs_epi16(neighbour, decoder->blends[parity][0]),
                            _mm256_mulhrs_epi16(own, decoder->blends[parity][1]));
}

KERNEL_INLINE void store_three(const struct decoder *decoder, uint8_t *out, const __m256i *colors)
{
    __m256i parts[3];

    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++)
        parts[i] = _mm256_blendv_epi8(
            _mm256_blendv_epi8(colors[i], colors[(i + 1) % 3], decoder->thirds[0]),
            colors[(i + 2) % 3], decoder->thirds[1]);
    _mm256_storeu_si256((__m256i *)out, _mm256_permute2x128_si256(parts[0], parts[1], 0x20));
    _mm256_storeu_si256((__m256i *)out + 1, _mm256_blend_epi32(parts[2], parts[0], 0xf0));
    _mm256_storeu_si256((__m256i *)out + 2, _mm256_permute2x128_si256(parts[1], parts[2], 0x31));
}

KERNEL_INLINE void store_four(uint8_t *out, const __m256i *colors)
{
    const __m256i opaque = _mm256_set1_epi8(-1);

    KERNEL_UNROLLED
    for (unsigned i = 0; i < 2; i++) {
        __m256i front = i ? _mm256_unpackhi_epi8(colors[0], colors[1])
                          : _mm256_unpacklo_epi8(colors[0], colors[1]);
        __m256i back =
            i ? _mm256_unpackhi_epi8(colors[2], opaque) : _mm256_unpacklo_epi8(colors[2], opaque);
        __m256i low = _mm256_unpacklo_epi16(front, back);
        __m256i high = _mm256_unpackhi_epi16(front, back);

        _mm256_storeu_si256((__m256i *)out + i, _mm256_permute2x128_si256(low, high, 0x20));
        _mm256_storeu_si256((__m256i *)out + i + 2, _mm256_permute2x128_si256(low, high, 0x31));
    }
}

/* `blended` counts the parities whose chroma is a blend: none, the odd, or both. The biases include
 * the centre, so a sum may saturate, but only where the result is 255 anyway. */
KERNEL_INLINE void decode_block(const struct decoder *decoder, unsigned channels, unsigned blended,
                                uint8_t *out, const uint8_t *luma, const int16_t *near,
                                const int16_t *far)
{
    __m256i centred =
        _mm256_xor_si256(_mm256_loadu_si256((const void *)luma), _mm256_set1_epi8(INT8_MIN));
    __m256i sums[2][3];
    __m256i colors[3];

    KERNEL_UNROLLED
    for (unsigned parity = 0; parity < 2; parity++) {
        __m256i y = parity ? _mm256_and_si256(centred, _mm256_set1_epi16(-256))
                           : _mm256_slli_epi16(centred, 8);
        __m256i a = chroma_at(decoder, near, parity, blended + parity >= 2);
        __m256i b = chroma_at(decoder, far, parity, blended + parity >= 2);
        __m256i tints[3] = {
            _mm256_mulhrs_epi16(a, decoder->first_weight),
            _mm256_add_epi16(_mm256_mulhrs_epi16(a, decoder->green_weights[0]),
                             _mm256_mulhrs_epi16(b, decoder->green_weights[1])),
            _mm256_mulhrs_epi16(b, decoder->third_weight),
        };

        y = _mm256_mulhrs_epi16(y, decoder->luma_weight);
        KERNEL_UNROLLED
        for (unsigned i = 0; i < 3; i++)
            sums[parity][i] = _mm256_srai_epi16(
                _mm256_adds_epi16(_mm256_add_epi16(tints[i], decoder->biases[i]), y),
                FIXED_FRACTION);
    }
    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++)
        colors[i] =
            _mm256_shuffle_epi8(_mm256_packus_epi16(sums[0][i], sums[1][i]), decoder->orders[i]);
    if (channels == 3)
        store_three(decoder, out, colors);
    else
        store_four(out, colors);
}

KERNEL_INLINE void decode_pixels(const struct recipe *recipe, unsigned channels, unsigned blended,
                                 uint8_t *out, const uint8_t *luma, const int16_t *near,
                                 const int16_t *far)
{
    const struct decoder decoder = make_decoder(recipe, channels);
    size_t rest = recipe->problem.width % BLOCK;
    size_t whole = recipe->problem.width - rest;

    for (size_t x = 0; x < whole; x += BLOCK)
        decode_block(&decoder, channels, blended, out + x * channels, luma + x, near + x / 2,
                     far + x / 2);
    if (rest > 0) {
        uint8_t last_luma[BLOCK] = {0};
        uint8_t last[BLOCK * 4];

        memcpy(last_luma, luma + whole, rest);
        decode_block(&decoder, channels, blended, last, last_luma, near + whole / 2,
                     far + whole / 2);
        memcpy(out + whole * channels, last, rest * channels);
    }
}

KERNEL_INLINE void decode_channels(const struct recipe *recipe, unsigned channels, uint8_t *out,
                                   const uint8_t *luma, const int16_t *near, const int16_t *far)
{
    const struct sum *sums = recipe->across[0][1].sums;

    if (stencil_copies(&sums[1]))
        decode_pixels(recipe, channels, 0, out, luma, near, far);
    else if (stencil_copies(&sums[0]))
        decode_pixels(recipe, channels, 1, out, luma, near, far);
    else
        decode_pixels(recipe, channels, 2, out, luma, near, far);
}

static void decode(const struct recipe *recipe, uint8_t *out, const uint8_t *luma,
                   const int16_t *cb, const int16_t *cr)
{
    const struct pixel_layout *layout = &recipe->problem.out;
    const int16_t *near = layout->is_bgr ? cb : cr;
    const int16_t *far = layout->is_bgr ? cr : cb;

    if (layout->channels == 3)
        decode_channels(recipe, 3, out, luma, near, far);
    else
        decode_channels(recipe, 4, out, luma, near, far);
}

/* As many pixels at a time as fit half a vector. Each store overwrites the end of the one before.
 */
static void reorder(const struct recipe *recipe, uint8_t *out, const uint8_t *in)
{
    size_t from = recipe->in.channels;
    size_t to = recipe->problem.out.channels;
    size_t step = HALF / (from > to ? from : to);
    size_t reach = HALF / (from < to ? from : to) + 1;
    size_t width = recipe->problem.width;
    int8_t sources[HALF] = {0};
    size_t x = 0;

    for (size_t pixel = 0; pixel < step; pixel++) {
        for (size_t channel = 0; channel < to; channel++) {
            const struct sum *mix = &recipe->mixes[channel];

            sources[pixel * to + channel] =
                (int8_t)(mix->terms ? (int)(pixel * from + mix->sources[0]) : -1);
        }
    }

    const __m128i order = _mm_loadu_si128((const void *)sources);
    const __m128i opaque = _mm_cmplt_epi8(order, _mm_setzero_si128());
    for (; x + reach <= width; x += step) {
        __m128i pixels = _mm_loadu_si128((const void *)(in + x * from));

        _mm_storeu_si128((void *)(out + x * to),
                         _mm_or_si128(_mm_shuffle_epi8(pixels, order), opaque));
    }
    for (; x < width; x++) {
        for (size_t channel = 0; channel < to; channel++)
            out[x * to + channel] =
                sources[channel] < 0 ? UINT8_MAX : in[x * from + (size_t)sources[channel]];
    }
}

const struct recolor_kernels recolor_avx2 = {
    .fixed = {sizeof(int16_t), split_fixed, merge_fixed, add_fixed, zip_fixed, unzip_fixed},
    .reals = {sizeof(float), split_reals, merge_reals, add_reals, zip_reals, unzip_reals},
    .decode = decode,
    .reorder = reorder,
};
