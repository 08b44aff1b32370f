#include "kernels/color/composite_loops.h"
#include "kernels/common/x86.h"

/* Each 16-bit lane has a colour and the background's, and alpha and its complement. The colours are
 * less 128, as the product takes them for signed. With h = x + 128, h * 257 / 65536 rounds x / 255.
 */
KERNEL_INLINE __m256i blend(__m256i colors, __m256i weights)
{
    __m256i sums = _mm256_maddubs_epi16(weights, colors);

    return _mm256_mulhi_epu16(_mm256_add_epi16(sums, _mm256_set1_epi16(INT16_MIN)),
                              _mm256_set1_epi16(257));
}

/* Does whole vectors of RGBA bytes, and returns their pixels. */
static size_t composite_vectors(const float *background, uint8_t *out, const uint8_t *in,
                                size_t count)
{
    static const int8_t alphas[16] = {3, 3, 3, 3, 7, 7, 7, 7, 11, 11, 11, 11, 15, 15, 15, 15};
    const __m256i sign = _mm256_set1_epi8(INT8_MIN);
    const __m256i behind = _mm256_set1_epi32((int32_t)pack_background(background, 4)) ^ sign;
    size_t size = size_round_down(count * 4, sizeof(__m256i));

    for (size_t at = 0; at < size; at += sizeof(__m256i)) {
        __m256i pixels = load_vector(in + at);
        __m256i alpha = _mm256_shuffle_epi8(pixels, broadcast_v128(alphas));
        __m256i low =
            blend(_mm256_unpacklo_epi8(pixels ^ sign, behind), _mm256_unpacklo_epi8(alpha, ~alpha));
        __m256i high =
            blend(_mm256_unpackhi_epi8(pixels ^ sign, behind), _mm256_unpackhi_epi8(alpha, ~alpha));

        store_vector(out + at, _mm256_packus_epi16(low, high));
    }
    return size / 4;
}

void composite_avx2(const float *background, enum dtype dtype, unsigned channels, void *out,
                    const void *in, size_t count)
{
    size_t done =
        dtype == DTYPE_U8 && channels == 4 ? composite_vectors(background, out, in, count) : 0;

    composite_pixels(background, dtype, channels, (uint8_t *)out + 4 * done,
                     (const uint8_t *)in + 4 * done, count - done);
}
