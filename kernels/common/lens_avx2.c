/* Pinhole projection, four points at a time. The operations and their order are those of lens.h. */
#include <immintrin.h>

#include "kernels/common/lens.h"

enum {
    LANES = 4
};

static __m256d along(const struct pose *pose, unsigned axis, const __m256d at[3])
{
    const double *row = pose->rotation[axis];

    return row[0] * at[0] + row[1] * at[1] + row[2] * at[2] + pose->translation[axis];
}

size_t lens_project_avx2(const struct lens *lens, const struct pose *pose, struct lens_batch *batch,
                         size_t count)
{
    const __m256d limit = _mm256_set1_pd(lens->reach * lens->reach);
    const __m256d nowhere = _mm256_set1_pd(NAN);
    const double *k = lens->radial;
    const double *p = lens->tangential;

    count -= count % LANES;
    for (size_t i = 0; i < count; i += LANES) {
        const __m256d at[] = {_mm256_loadu_pd(batch->world[0] + i),
                              _mm256_loadu_pd(batch->world[1] + i),
                              _mm256_loadu_pd(batch->world[2] + i)};
        __m256d depth = along(pose, 2, at);
        __m256d inverse = 1 / depth;
        __m256d x = along(pose, 0, at) * inverse;
        __m256d y = along(pose, 1, at) * inverse;
        __m256d r2 = x * x + y * y;
        __m256d scale = (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[2]))) /
                        (1 + r2 * (k[3] + r2 * (k[4] + r2 * k[5])));
        __m256d bent_x = x * scale + 2 * p[0] * x * y + p[1] * (r2 + 2 * x * x);
        __m256d bent_y = y * scale + 2 * p[1] * x * y + p[0] * (r2 + 2 * y * y);
        __m256d u = lens->focal[0] * bent_x + lens->skew * bent_y + lens->center[0];
        __m256d v = lens->focal[1] * bent_y + lens->center[1];
        __m256d placed = _mm256_and_pd(_mm256_cmp_pd(depth, _mm256_setzero_pd(), _CMP_GT_OQ),
                                       _mm256_cmp_pd(r2, limit, _CMP_LE_OQ));

        _mm256_storeu_pd(batch->pixel[0] + i, _mm256_blendv_pd(nowhere, u, placed));
        _mm256_storeu_pd(batch->pixel[1] + i, _mm256_blendv_pd(nowhere, v, placed));
    }
    return count;
}
