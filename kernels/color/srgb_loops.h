/* The loops of srgb_convert, for the compiler to vectorise. Define SRGB_KERNEL as their name. */
#include <math.h>
#include <stdint.h>

#include "base/size.h"
#include "kernels/color/srgb.h"
#include "kernels/common/vector.h"

enum {
    BATCH = 256
};

/* Look-ups may run past the count, to the end of a vector. */
struct batch {
    _Alignas(CACHE_LINE) float rgb[3][BATCH];
    float gains[BATCH];
    float excess[BATCH]; /* the greatest channel, or 1 if that is less */
    int32_t steps[3][BATCH];
    size_t count;
};

KERNEL_INLINE float greater(float a, float b)
{
    return a > b ? a : b;
}

KERNEL_INLINE float lesser(float a, float b)
{
    return a < b ? a : b;
}

#ifdef __AVX2__
#include "kernels/color/srgb_x86.h"
#else

/* Clips the values to 0 and 1 first. NaN gives 0. */
KERNEL_INLINE void look_up(const struct curve *restrict curve, bool by_root, float *restrict values,
                           size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = lesser(greater(values[i], 0), 1);
    for (size_t i = 0; i < count; i++) {
        float place = (by_root ? sqrtf(values[i]) : values[i]) * CURVE_STEPS;
        int32_t step = (int32_t)place;
        float below = curve->at[step];

        values[i] = below + (place - (float)step) * (curve->at[step + 1] - below);
    }
}

KERNEL_INLINE void look_up_steps(const struct curve *curve, float *values, const int32_t *steps,
                                 size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = curve->at[steps[i]];
}

#endif

static void look_up_light(const struct curve *curve, float *values, size_t count)
{
    look_up(curve, true, values, count);
}

KERNEL_INLINE void load_bytes(const struct srgb_tables *tables, struct batch *restrict batch,
                              const uint8_t *in, size_t channels)
{
    for (size_t i = 0; i < batch->count; i++) {
        for (size_t c = 0; c < 3; c++)
            batch->steps[c][i] =
                in[i * channels + (channels < 3 ? 0 : c)] * (CURVE_STEPS / UINT8_MAX);
    }
    for (size_t c = 0; c < 3; c++)
        look_up_steps(&tables->decode[c], batch->rgb[c], batch->steps[c], batch->count);
}

static void make_finite(float *values, size_t count)
{
    const float most = 0x1p20F; /* far above any light, but its products stay finite */

    for (size_t i = 0; i < count; i++)
        values[i] = lesser(greater(isnan(values[i]) ? 0 : values[i], -most), most);
}

KERNEL_INLINE void load_reals(const struct srgb_tables *tables, struct batch *restrict batch,
                              const float *in, size_t channels)
{
    for (size_t i = 0; i < batch->count; i++) {
        for (size_t c = 0; c < 3; c++)
            batch->rgb[c][i] = in[i * channels + (channels < 3 ? 0 : c)];
    }
    for (size_t c = 0; c < 3; c++) {
        if (tables->is_linear)
            make_finite(batch->rgb[c], batch->count);
        else
            look_up(&tables->decode[c], false, batch->rgb[c], batch->count);
    }
}

static void amplify(struct batch *batch)
{
    for (size_t c = 0; c < 3; c++) {
        for (size_t i = 0; i < batch->count; i++)
            batch->rgb[c][i] *= batch->gains[i];
    }
}

KERNEL_INLINE float dot(const float weights[3], const struct batch *batch, size_t i)
{
    return weights[0] * batch->rgb[0][i] + weights[1] * batch->rgb[1][i] +
           weights[2] * batch->rgb[2][i];
}

static void apply_system_gamma(const struct srgb_tables *tables, struct batch *restrict batch)
{
    float *gains = batch->gains;

    for (size_t i = 0; i < batch->count; i++)
        gains[i] = dot(tables->luminance, batch, i);
    look_up_light(&tables->system_gain, gains, batch->count);
    amplify(batch);
}

static void apply_matrix(const struct srgb_tables *restrict tables, struct batch *restrict batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        float red = dot(tables->matrix[0], batch, i);
        float green = dot(tables->matrix[1], batch, i);
        float blue = dot(tables->matrix[2], batch, i);

        batch->rgb[0][i] = red;
        batch->rgb[1][i] = green;
        batch->rgb[2][i] = blue;
    }
}

/* One gain for the three channels keeps the hue, also of what is brighter than the peak. */
static void map_tones(const struct srgb_tables *tables, struct batch *restrict batch)
{
    float per_peak = 1 / tables->peak;

    for (size_t i = 0; i < batch->count; i++) {
        float greatest = greater(greater(batch->rgb[0][i], batch->rgb[1][i]), batch->rgb[2][i]);

        batch->gains[i] = greatest * per_peak;
        batch->excess[i] = greater(greatest, 1);
    }
    look_up_light(&tables->tone_gain, batch->gains, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        batch->gains[i] = lesser(batch->gains[i], 1 / batch->excess[i]);
    amplify(batch);
}

KERNEL_INLINE void store_bytes(uint8_t *out, const struct batch *restrict batch, const uint8_t *in,
                               size_t channels)
{
    KERNEL_INDEPENDENT
    for (size_t i = 0; i < batch->count; i++) {
        for (size_t c = 0; c < (channels < 3 ? 1 : 3); c++)
            out[i * channels + c] = (uint8_t)(int32_t)(batch->rgb[c][i] * UINT8_MAX + 0.5F);
        if (channels % 2 == 0)
            out[(i + 1) * channels - 1] = in[(i + 1) * channels - 1];
    }
}

KERNEL_INLINE void store_reals(float *out, const struct batch *restrict batch, const float *in,
                               size_t channels)
{
    KERNEL_INDEPENDENT
    for (size_t i = 0; i < batch->count; i++) {
        for (size_t c = 0; c < (channels < 3 ? 1 : 3); c++)
            out[i * channels + c] = batch->rgb[c][i];
        if (channels % 2 == 0)
            out[(i + 1) * channels - 1] = in[(i + 1) * channels - 1];
    }
}

KERNEL_INLINE void convert_pixels(const struct srgb_tables *tables, enum dtype dtype,
                                  size_t channels, void *out, const void *in, size_t count)
{
    struct batch batch = {0};

    for (size_t done = 0; done < count; done += BATCH) {
        size_t at = done * channels;

        batch.count = size_min(count - done, BATCH);
        if (dtype == DTYPE_U8)
            load_bytes(tables, &batch, (const uint8_t *)in + at, channels);
        else
            load_reals(tables, &batch, (const float *)in + at, channels);
        if (tables->has_system_gamma)
            apply_system_gamma(tables, &batch);
        apply_matrix(tables, &batch);
        if (tables->peak > 1)
            map_tones(tables, &batch);
        for (size_t c = 0; c < (channels < 3 ? 1 : 3); c++)
            look_up_light(&tables->encode, batch.rgb[c], batch.count);
        if (dtype == DTYPE_U8)
            store_bytes((uint8_t *)out + at, &batch, (const uint8_t *)in + at, channels);
        else
            store_reals((float *)out + at, &batch, (const float *)in + at, channels);
    }
}

void SRGB_KERNEL(const struct srgb_tables *tables, enum dtype dtype, unsigned channels, void *out,
                 const void *in, size_t count)
{
    if (channels == 1)
        convert_pixels(tables, dtype, 1, out, in, count);
    else if (channels == 2)
        convert_pixels(tables, dtype, 2, out, in, count);
    else if (channels == 3)
        convert_pixels(tables, dtype, 3, out, in, count);
    else
        convert_pixels(tables, dtype, 4, out, in, count);
}
