#include "kernels/color/recolor_decode.h"
#include "kernels/color/recolor_encode.h"
#include "kernels/color/recolor_lines.h"
#include "kernels/color/recolor_reorder.h"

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
