/* The kernels on lines, and those that make packed 8-bit pixels in one go. */
#include "kernels/cpu/recolor_avx2.h"

#include <string.h>

#include "kernels/cpu/recolor_lines.h"

/* The shuffle that takes a channel's samples to their places among the thirds. */
KERNEL_INLINE __m256i order_of(unsigned channel)
{
    static const int8_t orders[][HALF] = {
        {0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10, 5},
        {5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10},
        {10, 5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15},
    };

    return load_both(orders[channel]);
}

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
};

KERNEL_INLINE struct decoder make_decoder(const struct recipe *recipe, unsigned channels)
{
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
    };

    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++) {
        /* Packing leaves 8 even pixels before 8 odd ones. */
        decoder.orders[i] =
            channels == 3 ? _mm256_shuffle_epi8(alternation(), order_of(i)) : alternation();
        decoder.biases[i] = bias_of(&mixes[i]);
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

KERNEL_INLINE void store_three(uint8_t *out, const __m256i *colors)
{
    __m256i parts[3];

    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++)
        parts[i] = in_turn(colors[i], colors[(i + 1) % 3], colors[(i + 2) % 3]);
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

/* `blended` counts the parities whose chroma is a blend: none, the odd, or both. */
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
        store_three(out, colors);
    else
        store_four(out, colors);
}

KERNEL_INLINE void decode_pixels(const struct recipe *recipe, unsigned channels, unsigned blended,
                                 uint8_t *out, const uint8_t *luma, const int16_t *near,
                                 const int16_t *far, const char *const *next)
{
    const char *const ahead[] = {next[0], next[1]};
    const struct decoder decoder = make_decoder(recipe, channels);
    size_t rest = recipe->problem.width % BLOCK;
    size_t whole = recipe->problem.width - rest;

    for (size_t x = 0; x < whole; x += BLOCK) {
        decode_block(&decoder, channels, blended, out + x * channels, luma + x, near + x / 2,
                     far + x / 2);
        _mm_prefetch(ahead[0] + x, _MM_HINT_T1);
        _mm_prefetch(ahead[1] + x / 2, _MM_HINT_T1);
    }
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
                                   const uint8_t *luma, const int16_t *near, const int16_t *far,
                                   const char *const *next)
{
    const char *const ahead[] = {next[0], next[1]};
    const struct sum *sums = recipe->across[0][1].sums;

    if (stencil_copies(&sums[1]))
        decode_pixels(recipe, channels, 0, out, luma, near, far, ahead);
    else if (stencil_copies(&sums[0]))
        decode_pixels(recipe, channels, 1, out, luma, near, far, ahead);
    else
        decode_pixels(recipe, channels, 2, out, luma, near, far, ahead);
}

static void decode(const struct recipe *recipe, uint8_t *out, const uint8_t *luma,
                   const int16_t *cb, const int16_t *cr, const char *const *ahead)
{
    const struct pixel_layout *layout = &recipe->problem.out;
    const int16_t *near = layout->is_bgr ? cb : cr;
    const int16_t *far = layout->is_bgr ? cr : cb;

    if (layout->channels == 3)
        decode_channels(recipe, 3, out, luma, near, far, ahead);
    else
        decode_channels(recipe, 4, out, luma, near, far, ahead);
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

/* Compilers interleave three channels of bytes slowly. */
static void merge_bytes(void *row, void *const *lines, const struct pixel_layout *layout,
                        unsigned channels, size_t count)
{
    if (channels != 3) {
        merge_fixed(row, lines, layout, channels, count);
        return;
    }

    int16_t *in[] = {lines[0], lines[1], lines[2]};
    size_t x = 0;
    for (; x + BLOCK <= count; x += BLOCK) {
        __m256i colors[3];

        KERNEL_UNROLLED
        for (unsigned i = 0; i < 3; i++) {
            const __m256i *sums = (const __m256i *)(in[i] + x);
            __m256i bytes = _mm256_packs_epi16(_mm256_srai_epi16(sums[0], FIXED_FRACTION),
                                               _mm256_srai_epi16(sums[1], FIXED_FRACTION));

            bytes = _mm256_permute4x64_epi64(bytes, _MM_SHUFFLE(3, 1, 2, 0));
            colors[i] = _mm256_shuffle_epi8(_mm256_xor_si256(bytes, _mm256_set1_epi8(INT8_MIN)),
                                            order_of(i));
        }
        store_three((uint8_t *)row + 3 * x, colors);
    }
    merge_fixed((uint8_t *)row + 3 * x, (void *[]){in[0] + x, in[1] + x, in[2] + x}, layout, 3,
                count - x);
}

const struct recolor_kernels recolor_avx2 = {
    .fixed = {sizeof(int16_t), split_fixed, merge_bytes, add_fixed, zip_fixed, unzip_fixed},
    .reals = {sizeof(float), split_reals, merge_reals, add_reals, zip_reals, unzip_reals},
    .decode = decode,
    .reorder = reorder,
    .mix = recolor_mix_avx2,
    .subsample = recolor_subsample_avx2,
};
