#include "kernels/color/recolor_decode.h"
#include "kernels/color/recolor_encode.h"
#include "kernels/color/recolor_lines.h"

/* As many pixels at a time as fit a v128. Each store overwrites the end of the one before. */
static void reorder(const struct conversion *conversion, uint8_t *out, const uint8_t *in)
{
    size_t from = conversion->in.channels;
    size_t to = conversion->problem.out.channels;
    size_t step = V128_SIZE / (from > to ? from : to);
    size_t reach = V128_SIZE / (from < to ? from : to) + 1;
    size_t width = conversion->problem.width;
    int8_t sources[V128_SIZE] = {0};
    size_t x = 0;

    for (size_t pixel = 0; pixel < step; pixel++) {
        for (size_t channel = 0; channel < to; channel++) {
            const struct sum *mix = &conversion->mixes[channel];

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
        simd_vector colors[3];

        KERNEL_UNROLLED
        for (unsigned i = 0; i < 3; i++) {
            const simd_vector *sums = (const simd_vector *)(in[i] + x);
            simd_vector bytes = SIMD(packs_epi16)(SIMD(srai_epi16)(sums[0], FIXED_FRACTION),
                                                  SIMD(srai_epi16)(sums[1], FIXED_FRACTION));

            bytes = sort_packed(bytes) ^ SIMD(set1_epi8)(INT8_MIN);
            colors[i] = SIMD(shuffle_epi8)(bytes, order_of(i));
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
    .mix = mix_pixels,
    .subsample = subsample,
};
