/* From 8-bit RGB(A) or BGR(A) to planes, in one go. */
#include <string.h>

#include "kernels/cpu/recolor_avx2.h"

/* For memory that is wanted soon, past the end of the page at which the processor's own guess
 * stops. */
enum {
    FETCH_AHEAD = 2048
};

struct mixer {
    __m256i weights[3];
    __m256i bias;
};

KERNEL_INLINE struct mixer make_mixer(const struct sum *mix)
{
    return (struct mixer){{weight_of(mix, 0), weight_of(mix, 1), weight_of(mix, 2)}, bias_of(mix)};
}

/* Gives whole numbers, not yet clipped. */
KERNEL_INLINE __m256i mix_colors(const struct mixer *mixer, const __m256i *colors)
{
    __m256i sum = mixer->bias;

    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++)
        sum = _mm256_add_epi16(sum, _mm256_mulhrs_epi16(colors[i], mixer->weights[i]));
    return _mm256_srai_epi16(sum, FIXED_FRACTION);
}

/* The first three channels of a block, a vector of bytes each. */
KERNEL_INLINE void load_block(__m256i *colors, const uint8_t *in, size_t channels)
{
    static const int8_t orders[][HALF] = {
        {0, 3, 6, 9, 12, 15, 2, 5, 8, 11, 14, 1, 4, 7, 10, 13},
        {1, 4, 7, 10, 13, 0, 3, 6, 9, 12, 15, 2, 5, 8, 11, 14},
        {2, 5, 8, 11, 14, 1, 4, 7, 10, 13, 0, 3, 6, 9, 12, 15},
        {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15},
    };
    __m256i parts[4];

    KERNEL_UNROLLED
    for (size_t i = 0; i < channels; i++) {
        parts[i] = _mm256_loadu2_m128i((const void *)(in + (channels + i) * HALF),
                                       (const void *)(in + i * HALF));
        if (channels == 4)
            parts[i] = _mm256_shuffle_epi8(parts[i], load_both(orders[3]));
    }
    if (channels == 3) {
        KERNEL_UNROLLED
        for (unsigned i = 0; i < 3; i++)
            colors[i] = _mm256_shuffle_epi8(
                in_turn(parts[i], parts[(i + 2) % 3], parts[(i + 1) % 3]), load_both(orders[i]));
        return;
    }

    __m256i front = _mm256_unpacklo_epi32(parts[0], parts[1]);
    __m256i back = _mm256_unpacklo_epi32(parts[2], parts[3]);
    colors[0] = _mm256_unpacklo_epi64(front, back);
    colors[1] = _mm256_unpackhi_epi64(front, back);
    colors[2] = _mm256_unpacklo_epi64(_mm256_unpackhi_epi32(parts[0], parts[1]),
                                      _mm256_unpackhi_epi32(parts[2], parts[3]));
}

KERNEL_INLINE void fetch_ahead(const uint8_t *in)
{
    _mm_prefetch(in + FETCH_AHEAD, _MM_HINT_T0);
    _mm_prefetch(in + FETCH_AHEAD + 64, _MM_HINT_T0);
}

/* Fills a block with the last pixels of a row, and the very last once more. */
KERNEL_INLINE void pad_block(uint8_t *block, const uint8_t *in, size_t pixels, size_t channels)
{
    memcpy(block, in, pixels * channels);
    memcpy(block + pixels * channels, in + (pixels - 1) * channels, channels);
}

KERNEL_INLINE void mix_block(const struct mixer *mixer, size_t channels, uint8_t *out,
                             const uint8_t *in)
{
    __m256i colors[3];
    __m256i low[3];
    __m256i high[3];

    load_block(colors, in, channels);
    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++) {
        __m256i centred = _mm256_xor_si256(colors[i], _mm256_set1_epi8(INT8_MIN));

        low[i] = _mm256_unpacklo_epi8(_mm256_setzero_si256(), centred);
        high[i] = _mm256_unpackhi_epi8(_mm256_setzero_si256(), centred);
    }
    _mm256_storeu_si256((void *)out,
                        _mm256_packus_epi16(mix_colors(mixer, low), mix_colors(mixer, high)));
}

KERNEL_INLINE void mix_row(const struct sum *mix, size_t channels, size_t width, uint8_t *out,
                           const uint8_t *in)
{
    const struct mixer mixer = make_mixer(mix);
    size_t x = 0;

    for (; x + BLOCK <= width; x += BLOCK) {
        mix_block(&mixer, channels, out + x, in + x * channels);
        fetch_ahead(in + x * channels);
    }
    if (x < width) {
        uint8_t last_in[BLOCK * 4] = {0};
        uint8_t last[BLOCK];

        pad_block(last_in, in + x * channels, width - x, channels);
        mix_block(&mixer, channels, last, last_in);
        memcpy(out + x, last, width - x);
    }
}

void recolor_mix_avx2(const struct recipe *recipe, const struct sum *mix, uint8_t *out,
                      const uint8_t *in)
{
    if (recipe->in.channels == 3)
        mix_row(mix, 3, recipe->problem.width, out, in);
    else
        mix_row(mix, 4, recipe->problem.width, out, in);
}

/* Gives a block's Cb and then its Cr, or the two alternating. */
KERNEL_INLINE __m256i subsample_block(const struct mixer *mixers, size_t channels, bool alternate,
                                      const uint8_t *upper, const uint8_t *lower)
{
    const __m256i quarter = _mm256_set1_epi8(256 / 4);
    __m256i above[3];
    __m256i means[3];

    load_block(above, upper, channels);
    load_block(means, lower, channels);
    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++) {
        __m256i sum = _mm256_add_epi16(_mm256_maddubs_epi16(above[i], quarter),
                                       _mm256_maddubs_epi16(means[i], quarter));

        means[i] = _mm256_xor_si256(sum, _mm256_set1_epi16(INT16_MIN));
    }

    __m256i both =
        _mm256_packus_epi16(mix_colors(&mixers[0], means), mix_colors(&mixers[1], means));
    return alternate ? _mm256_shuffle_epi8(both, alternation())
                     : _mm256_permute4x64_epi64(both, _MM_SHUFFLE(3, 1, 2, 0));
}

KERNEL_INLINE void store_chroma(uint8_t *cb, uint8_t *cr, size_t at, __m256i block, size_t count)
{
    if (!cr) {
        memcpy(cb + 2 * at, &block, 2 * count);
        return;
    }

    __m128i halves[] = {_mm256_castsi256_si128(block), _mm256_extracti128_si256(block, 1)};
    memcpy(cb + at, &halves[0], count);
    memcpy(cr + at, &halves[1], count);
}

KERNEL_INLINE void subsample_rows(const struct recipe *recipe, size_t channels, uint8_t *cb,
                                  uint8_t *cr, const uint8_t *upper, const uint8_t *lower)
{
    const struct mixer mixers[] = {make_mixer(&recipe->mixes[1]), make_mixer(&recipe->mixes[2])};
    size_t width = recipe->problem.width;
    size_t x = 0;

    for (; x + BLOCK <= width; x += BLOCK) {
        store_chroma(
            cb, cr, x / 2,
            subsample_block(mixers, channels, !cr, upper + x * channels, lower + x * channels),
            HALF);
        fetch_ahead(lower + x * channels);
    }
    if (x < width) {
        uint8_t last[2][BLOCK * 4] = {0};

        pad_block(last[0], upper + x * channels, width - x, channels);
        pad_block(last[1], lower + x * channels, width - x, channels);
        store_chroma(cb, cr, x / 2, subsample_block(mixers, channels, !cr, last[0], last[1]),
                     (width - x + 1) / 2);
    }
}

void recolor_subsample_avx2(const struct recipe *recipe, uint8_t *cb, uint8_t *cr,
                            const uint8_t *upper, const uint8_t *lower)
{
    if (recipe->in.channels == 3)
        subsample_rows(recipe, 3, cb, cr, upper, lower);
    else
        subsample_rows(recipe, 4, cb, cr, upper, lower);
}
