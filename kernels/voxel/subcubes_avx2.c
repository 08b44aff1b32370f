#include <immintrin.h>

#include "kernels/common/vector.h"
#include "kernels/voxel/subcubes.h"

/* The parts are in the order that packing two vectors into bytes turns into C order: each vector
 * has two rows of one plane, and then the same rows of the next. */
KERNEL_INLINE void place_centers(const int16_t half[3], __m256i centers[4])
{
    const __m256i x =
        _mm256_setr_epi16(-3, -3, -3, -3, -3, -3, -3, -3, -1, -1, -1, -1, -1, -1, -1, -1);
    const __m256i y =
        _mm256_setr_epi16(-3, -3, -3, -3, -1, -1, -1, -1, -3, -3, -3, -3, -1, -1, -1, -1);
    const __m256i z = _mm256_setr_epi16(-3, -1, 1, 3, -3, -1, 1, 3, -3, -1, 1, 3, -3, -1, 1, 3);
    const __m256i along_x = _mm256_set1_epi16(half[0]);
    const __m256i along_y = _mm256_set1_epi16(half[1]);
    const __m256i along_z = _mm256_set1_epi16(half[2]);

    centers[0] = _mm256_add_epi16(
        _mm256_add_epi16(_mm256_mullo_epi16(x, along_x), _mm256_mullo_epi16(y, along_y)),
        _mm256_mullo_epi16(z, along_z));
    centers[1] = _mm256_add_epi16(centers[0], _mm256_slli_epi16(along_y, 2));
    centers[2] = _mm256_add_epi16(centers[0], _mm256_slli_epi16(along_x, 2));
    centers[3] = _mm256_add_epi16(centers[1], _mm256_slli_epi16(along_x, 2));
}

/* How far each centre lies beyond a window along one axis, or 0. */
KERNEL_INLINE __m256i beyond(__m256i centers, const struct subcube_window *window, unsigned axis)
{
    return _mm256_subs_epu16(_mm256_sub_epi16(centers, _mm256_set1_epi16((short)window->low[axis])),
                             _mm256_set1_epi16((short)window->width[axis]));
}

KERNEL_INLINE uint64_t zeros_of(__m256i first, __m256i second)
{
    const __m256i zero = _mm256_setzero_si256();

    return (uint32_t)_mm256_movemask_epi8(
        _mm256_packs_epi16(_mm256_cmpeq_epi16(first, zero), _mm256_cmpeq_epi16(second, zero)));
}

uint64_t subcubes_within_avx2(const struct subcube_steps *steps,
                              const struct subcube_window *windows, size_t count)
{
    const __m256i far = _mm256_set1_epi16(-1);
    __m256i least[4] = {far, far, far, far};
    __m256i centers[2][4];

    place_centers(steps->half[0], centers[0]);
    place_centers(steps->half[1], centers[1]);
    for (const struct subcube_window *window = windows; window < windows + count; window++) {
        for (size_t i = 0; i < 4; i++)
            least[i] = _mm256_min_epu16(least[i], beyond(centers[0][i], window, 0) |
                                                      beyond(centers[1][i], window, 1));
    }
    return zeros_of(least[0], least[1]) | zeros_of(least[2], least[3]) << 32;
}
